package dev.resilience.core.spi;

import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.TimeSource;
import org.jspecify.annotations.Nullable;

/** One attempt's deadline, inside those of the calls around it. Every thread that works for the attempt shares it. */
public interface DeadlineScope extends Deadline {
    /** Once {@link #close} has returned, the timer's task is not running and never will. */
    interface Timer extends AutoCloseable {
        @Override
        void close();
    }

    TimeSource time();

    /** This deadline, or once it is deactivated, the nearest one around it that is not. */
    @Nullable
    DeadlineScope inForce();

    /** Throws {@link DeadlineExceededException} if the deadline is in force and has passed. */
    void check(@Nullable Throwable cause);

    /** The call has ended in time, so what it left running has no deadline from it. */
    void deactivate();

    /** Moves this deadline and those around it, so that time in which no work may run does not count. */
    void postpone(long nanos);

    /** Runs a task that never blocks at the deadline, unless that is deactivated first. */
    Timer onExpiry(Runnable task);

    /** Runs a task that may block at the deadline, and then repeatedly, because a stop may come before the work starts. */
    Timer repeatOnExpiry(Runnable stop);

    /** Interrupts this thread at the deadline. The same thread must close the result. */
    Interrupter interruptOnExpiry();
}
