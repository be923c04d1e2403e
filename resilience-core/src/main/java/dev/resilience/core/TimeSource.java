package dev.resilience.core;

/**
 * The one clock and timer behind all guards. It is monotonic, so a jump of the wall clock changes nothing. An
 * implementation must be thread-safe.
 */
public interface TimeSource extends AutoCloseable {
    /** Real time. Its threads are daemons, start on first use, and end when it is closed. */
    static TimeSource system() {
        return new SystemTime();
    }

    /** Nanoseconds since an arbitrary origin. */
    long nanos();

    /** Runs the task after the delay, and returns a task that cancels it. The task must not block. */
    Runnable schedule(long delayNanos, Runnable task);

    /** As {@link #schedule}, for a timer that will most likely be cancelled. The clock was just read as {@code now}. */
    default Runnable scheduleTimeout(long now, long delayNanos, Runnable task) {
        return schedule(delayNanos, task);
    }

    /**
     * Runs the code that follows an asynchronous wait. That code may block, so it must not run on the timer's thread.
     */
    void execute(Runnable task);

    /**
     * As {@link #execute(Runnable)}, but tasks that block delay only those of an equal {@code group}. In real time, a
     * group runs up to 64 tasks at once and queues the rest. Once all groups together use 256 threads, each further
     * group gets one.
     */
    default void execute(Object group, Runnable task) {
        execute(task);
    }

    /**
     * How long a thread may go on running after its deadline before it is interrupted. A thread that waits is
     * interrupted at once. It is 100 ms in real time, and by default zero, since threads run on while a test's clock
     * stands still.
     */
    default long interruptGraceNanos() {
        return 0;
    }

    /** Stops this source's threads. The default does nothing. */
    @Override
    default void close() {}
}
