package dev.resilience.core;

/** The one clock and timer behind all guards. It is monotonic, so a jump of the wall clock changes nothing. */
public interface TimeSource extends AutoCloseable {
    /** Real time. Its threads are daemons, start on first use, and end when it is closed. */
    static TimeSource system() {
        return new SystemTime();
    }

    /** Nanoseconds since an arbitrary origin. */
    long nanos();

    /** Runs a task that never blocks after the delay, and returns what cancels it. */
    Runnable schedule(long delayNanos, Runnable task);

    /** As {@link #schedule}, for a timer that will most likely be cancelled. The clock was just read as {@code now}. */
    default Runnable scheduleTimeout(long now, long delayNanos, Runnable task) {
        return schedule(delayNanos, task);
    }

    /** Runs what follows an asynchronous wait. This is users' code, which may block, so it stays off the timer. */
    void execute(Runnable task);

    @Override
    default void close() {}
}
