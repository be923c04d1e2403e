package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.reactor.ReactorGuard;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.settings.Durations;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Mono;

/**
 * Plays a scenario through every driver. The guarded work is a future, which each call shape waits for in its own way.
 * A blocking call gets a thread, and each step of a test ends only when all those threads are parked or finished. So
 * every shape is deterministic, and a call that is not done is really waiting.
 */
@ParameterizedClass
@MethodSource("shapes")
@Timeout(60)
abstract class Contract extends Fixture {
    enum Shape {
        BLOCKING,
        STAGE,
        MONO,
        FLUX,
        SUSPEND,
        FLOW;

        boolean isStream() {
            return this == FLUX || this == FLOW;
        }
    }

    private static final KotlinShapes KOTLIN =
            ServiceLoader.load(KotlinShapes.class).findFirst().orElse(null);

    static Set<Shape> shapes() {
        return KOTLIN == null ? EnumSet.range(Shape.BLOCKING, Shape.FLUX) : EnumSet.of(Shape.SUSPEND, Shape.FLOW);
    }

    /** One call, as its caller sees it. */
    record Pending(CompletableFuture<String> result, Runnable canceller) {
        boolean isDone() {
            return result.isDone();
        }

        String value() {
            assertThat(result).isCompleted();
            return result.join();
        }

        Throwable error() {
            assertThat(result).isCompletedExceptionally();
            return result.handle((value, error) -> error).join();
        }
    }

    @Parameter
    Shape shape;

    final IOException down = new IOException("down");
    final Supplier<CompletableFuture<String>> ok = () -> CompletableFuture.completedFuture("ok");
    final Supplier<CompletableFuture<String>> failing = throwing(down);
    final Supplier<CompletableFuture<String>> hanging = CompletableFuture::new;

    /** When each attempt reached the guarded work, in milliseconds. */
    final List<Long> attempts = new CopyOnWriteArrayList<>();

    private final Thread tester = Thread.currentThread();
    private final List<Thread> threads = new ArrayList<>();

    static Supplier<CompletableFuture<String>> throwing(Throwable error) {
        return () -> CompletableFuture.failedFuture(error);
    }

    final Supplier<CompletableFuture<String>> taking(String time) {
        return () -> {
            CompletableFuture<String> reply = new CompletableFuture<>();
            engine.time().schedule(Durations.parse(time).toNanos(), () -> reply.complete("ok"));
            return reply;
        };
    }

    final List<Pending> calls(int count, Guard guard, Supplier<CompletableFuture<String>> work) {
        return IntStream.range(0, count).mapToObj(i -> call(guard, work)).toList();
    }

    final Pending call(Guard guard, Supplier<CompletableFuture<String>> work) {
        return call(guard, work, null);
    }

    final Pending call(Guard guard, Supplier<CompletableFuture<String>> work, Function<Throwable, String> fallback) {
        Supplier<CompletableFuture<String>> noted = () -> {
            attempts.add(clock.nanos() / 1_000_000);
            return work.get();
        };
        Supplier<Mono<String>> mono = () -> Mono.fromFuture(noted.get(), true);
        Function<Throwable, Mono<String>> other = fallback == null ? null : error -> Mono.just(fallback.apply(error));
        Pending pending = switch (shape) {
            case BLOCKING -> blocking(guard, noted, fallback);
            case STAGE -> of(guard.callAsync(noted, other == null ? null : other.andThen(Mono::toFuture)));
            case MONO -> of(ReactorGuard.mono(guard, mono, other).toFuture());
            case FLUX -> of(ReactorGuard.flux(guard, mono, other).single().toFuture());
            case SUSPEND -> of(KOTLIN.suspending(guard, noted, fallback));
            case FLOW -> of(KOTLIN.flow(guard, noted, fallback));
        };
        settle();
        return pending;
    }

    final void cancel(Pending call) {
        call.canceller().run();
        settle();
    }

    private static Pending of(CompletableFuture<String> result) {
        return new Pending(result, () -> result.cancel(true));
    }

    private Pending blocking(
            Guard guard, Supplier<CompletableFuture<String>> work, Function<Throwable, String> fallback) {
        CompletableFuture<String> result = new CompletableFuture<>();
        Request request = CurrentCall.request();
        Thread thread = new Thread(() -> {
            CurrentCall.setRequest(request);
            try {
                result.complete(guard.call(() -> await(work.get()), fallback));
            } catch (Throwable thrown) {
                result.completeExceptionally(thrown);
            }
        });
        threads.add(thread);
        thread.start();
        return new Pending(result, thread::interrupt);
    }

    private static String await(CompletableFuture<String> reply) throws Exception {
        try {
            return reply.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error fatal) {
                throw fatal;
            }
            throw (Exception) e.getCause();
        }
    }

    /** One thread can wake another, so all must be seen at rest in the same places twice. */
    @Override
    @SuppressWarnings("ThreadPriorityCheck")
    protected final void settle() {
        List<Object> before = null;
        while (Thread.currentThread().equals(tester) && !threads.isEmpty()) {
            List<Object> now = threads.stream().map(Contract::restingPlace).toList();
            if (now.equals(before) && now.stream().allMatch(Objects::nonNull)) {
                return;
            }
            assertThat(tester.isInterrupted()).as("the test ran out of time").isFalse();
            before = now;
            Thread.yield();
        }
    }

    /**
     * A thread that was woken still looks parked for a moment, but the future that it waited on shows that it is not.
     */
    private static Object restingPlace(Thread thread) {
        if (!thread.isAlive()) {
            return thread;
        }
        return !thread.isInterrupted()
                        && LockSupport.getBlocker(thread) instanceof ForkJoinPool.ManagedBlocker blocker
                        && !blocker.isReleasable()
                ? blocker
                : null;
    }

    @AfterEach
    final void endCalls() throws InterruptedException {
        for (Thread thread : threads) {
            thread.interrupt();
            thread.join();
        }
    }
}
