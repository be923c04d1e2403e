package dev.resilience.core.internal.engine;

import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.DeadlineTimer;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Work;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Runs one timeout's attempts on other threads, so that a caller can return on time even if the work ignores
 * interrupts.
 */
public final class DetachedExecutor {
    private final AtomicInteger running = new AtomicInteger();
    private final Executor threads;

    public DetachedExecutor(String name) {
        threads = threads("resilience-detached-" + name);
    }

    private static Executor threads(String name) {
        try {
            return (Executor)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException beforeJava21) {
            // The count in tryAcquire() bounds this pool, and idle threads end by themselves.
            return new ThreadPoolExecutor(
                    0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), task -> {
                        Thread thread = new Thread(null, task, name, 0, false);
                        thread.setDaemon(true);
                        return thread;
                    });
        }
    }

    /** Ends each thread as soon as it is idle. A call that comes during shutdown still runs. */
    public void close() {
        if (threads instanceof ThreadPoolExecutor pool) {
            pool.setKeepAliveTime(0, TimeUnit.SECONDS);
        }
    }

    /** Counts one more running attempt, unless the limit is reached. {@link #release} must follow a success. */
    public boolean tryAcquire(int limit) {
        return running.getAndUpdate(now -> now < limit ? now + 1 : now) < limit;
    }

    public void release() {
        running.decrementAndGet();
    }

    public int running() {
        return running.get();
    }

    @Nullable
    Object run(CallState call, AttemptDeadline deadline, Work work) throws Throwable {
        CallState fork = call.fork(deadline, true);
        fork.detach(this);
        Runnable attempt = call.plan.engine.host().captureContext().apply(() -> {
            Call before = CurrentCall.get();
            CurrentCall.set(fork);
            try {
                deadline.check(null);
                fork.succeed(fork.runInterruptibly(work));
            } catch (Throwable thrown) {
                fork.end(thrown, Outcome.FAILURE);
            } finally {
                CurrentCall.set(before);
            }
        });
        CompletableFuture<Void> ended = CompletableFuture.runAsync(attempt, threads);
        CompletableFuture<@Nullable Void> giveUp = new CompletableFuture<>();
        // Outer deadlines are no earlier than ours, and their interrupts must not make us miss a commit's result.
        Interrupter heldInterrupts = Interrupter.hold();
        DeadlineTimer timer = DeadlineTimer.once(deadline.time(), deadline::nanosToWait, () -> giveUp.complete(null));
        try (timer) {
            // Other interrupts must not either: join() ignores them, and keeps the thread's interrupt flag.
            CompletableFuture.anyOf(ended, giveUp).join();
        } catch (CompletionException contextFailed) {
            throw contextFailed.getCause();
        } finally {
            Interrupter.resume(heldInterrupts);
            call.setUnfinishedWork(ended);
        }
        if (!ended.isDone()) {
            throw deadline.exceeded(null);
        }
        Throwable error = fork.error();
        if (error != null) {
            throw error;
        }
        return fork.value();
    }
}
