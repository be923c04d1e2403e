package dev.resilience.core;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** One timer thread, and a bounded pool for the code that runs after an asynchronous wait. */
final class SystemTime implements TimeSource {
    private static final int WORKERS = 64;

    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("resilience-timer"));

    // The queue holds at most one task for each asynchronous call in flight.
    private final ThreadPoolExecutor workers = new ThreadPoolExecutor(
            WORKERS, WORKERS, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), daemons("resilience-worker"));

    private final ShortLivedTimers shortLivedTimers = new ShortLivedTimers(this);

    SystemTime() {
        timer.setRemoveOnCancelPolicy(true);
        workers.allowCoreThreadTimeOut(true);
        // A call that is in flight during shutdown still runs to its end.
        workers.setRejectedExecutionHandler((task, pool) -> task.run());
    }

    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public long nanos() {
        return System.nanoTime();
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        try {
            Future<?> scheduled = timer.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
            return () -> scheduled.cancel(false);
        } catch (RejectedExecutionException closed) {
            CompletableFuture.delayedExecutor(delayNanos, TimeUnit.NANOSECONDS).execute(task);
            return () -> {};
        }
    }

    @Override
    public Runnable scheduleTimeout(long now, long delayNanos, Runnable task) {
        Runnable cancel =
                delayNanos < ShortLivedTimers.MIN_DELAY_NANOS ? null : shortLivedTimers.add(now + delayNanos, task);
        return cancel != null ? cancel : schedule(delayNanos, task);
    }

    @Override
    public void execute(Runnable task) {
        workers.execute(task);
    }

    /** Timers that are already set still fire; the thread ends after the last. */
    @Override
    public void close() {
        timer.shutdown();
        workers.shutdown();
    }
}
