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

/** Runs one timeout's attempts on other threads, so that their callers can leave work that ignores interrupts. */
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
            // The count in take() bounds this pool, and idle threads end by themselves.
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

    /** Takes a place, which {@link #give} returns. */
    public boolean take(int limit) {
        return running.getAndUpdate(now -> now < limit ? now + 1 : now) < limit;
    }

    public void give() {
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
        // The alarms around us have deadlines no earlier than ours, and must not part us from a commit's result.
        Interrupter shielded = Interrupter.hold();
        DeadlineTimer watch = DeadlineTimer.once(deadline.time(), deadline::patienceNanos, () -> giveUp.complete(null));
        try (watch) {
            // Nor must anyone else's interrupt, whose flag this keeps.
            CompletableFuture.anyOf(ended, giveUp).join();
        } catch (CompletionException contextFailed) {
            throw contextFailed.getCause();
        } finally {
            Interrupter.resume(shielded);
            call.setRunningOn(ended);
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
