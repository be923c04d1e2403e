package dev.resilience.core;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * One timer thread, which never runs the application's code, and a bounded number of threads for code that may block.
 */
final class SystemTime implements TimeSource {
    /** Long enough for a write or a clean-up to end, and short compared with a usual timeout. */
    private static final long INTERRUPT_GRACE_NANOS = 100_000_000;

    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("resilience-timer"));

    // The groups bound this pool, and idle threads end by themselves.
    private final ThreadPoolExecutor workers = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), daemons("resilience-worker"));

    private final WorkerGroups groups = new WorkerGroups(workers);
    private final ShortLivedTimers shortLivedTimers = new ShortLivedTimers(this);

    SystemTime() {
        timer.setRemoveOnCancelPolicy(true);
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
        execute(this, task);
    }

    @Override
    public void execute(Object group, Runnable task) {
        groups.execute(group, task);
    }

    @Override
    public long interruptGraceNanos() {
        return INTERRUPT_GRACE_NANOS;
    }

    /**
     * Timers that are already set still fire, and calls in flight run to their end. Each thread ends once it is idle.
     */
    @Override
    public void close() {
        timer.shutdown();
        workers.setKeepAliveTime(0, TimeUnit.SECONDS);
    }
}
