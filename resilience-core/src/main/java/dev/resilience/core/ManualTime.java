package dev.resilience.core;

import java.time.Duration;
import java.util.Comparator;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A clock for tests: it stands still until it is advanced, and runs due timers on the advancing thread. */
public final class ManualTime implements TimeSource {
    private record Timer(long due, long order, Runnable task) {}

    private final TreeSet<Timer> timers =
            new TreeSet<>(Comparator.comparingLong(Timer::due).thenComparingLong(Timer::order));
    private volatile long now;
    private long scheduled;

    /** Moves the clock forward, and runs each timer that becomes due with the clock set to that timer's time. */
    public void advance(Duration duration) {
        long end = now + duration.toNanos();
        for (Timer timer = next(end); timer != null; timer = next(end)) {
            timer.task.run();
        }
    }

    /** How many timers are set. A test can watch this to learn that another thread has begun to wait. */
    public synchronized int timers() {
        return timers.size();
    }

    private synchronized @Nullable Timer next(long end) {
        Timer timer = timers.isEmpty() || timers.first().due > end ? null : timers.pollFirst();
        now = Math.max(now, timer == null ? end : timer.due);
        return timer;
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        if (delayNanos <= 0) {
            task.run();
            return () -> {};
        }
        synchronized (this) {
            Timer timer = new Timer(now + delayNanos, scheduled++, task);
            timers.add(timer);
            return () -> cancel(timer);
        }
    }

    private synchronized void cancel(Timer timer) {
        timers.remove(timer);
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }
}
