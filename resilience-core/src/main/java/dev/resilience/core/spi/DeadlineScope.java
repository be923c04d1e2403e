package dev.resilience.core.spi;

import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.TimeSource;
import org.jspecify.annotations.Nullable;

/**
 * The deadline of one attempt, limited by the deadlines of the calls around it. It is thread-safe, and every thread
 * that works for the attempt shares it. Only the engine implements it.
 */
public interface DeadlineScope extends Deadline {
    /** A scheduled task. After {@link #close} returns, the task is not running and never will. */
    interface Timer extends AutoCloseable {
        @Override
        void close();
    }

    /** The clock that measures this deadline. */
    TimeSource time();

    /** This deadline if it is active, or else the nearest active one around it. Null if there is none. */
    @Nullable
    DeadlineScope inForce();

    /** Throws {@link DeadlineExceededException} if the deadline is in force and has passed. */
    void check(@Nullable Throwable cause);

    /** Notes that the call ended in time. Work that it left running is no longer bound by this deadline. */
    void deactivate();

    /** Moves this deadline and those around it, so that time in which no work may run does not count. */
    void postpone(long nanos);

    /** Runs the task once at the deadline, unless the deadline is deactivated first. The task must not block. */
    Timer onExpiry(Runnable task);

    /**
     * Runs the task at the deadline, and repeats it until the timer is closed, because an attempt to stop work may come
     * before that work has started. The task may block, which delays {@link Timer#close} and the other tasks of its
     * {@linkplain TimeSource#execute(Object, Runnable) group}.
     */
    Timer repeatOnExpiry(Object group, Runnable stop);

    /** As {@link #repeatOnExpiry(Object, Runnable)}, in one group with the other tasks of its class. */
    default Timer repeatOnExpiry(Runnable stop) {
        return repeatOnExpiry(stop.getClass(), stop);
    }

    /** Interrupts this thread at the deadline. The same thread must close the result. */
    Interrupter interruptOnExpiry();
}
