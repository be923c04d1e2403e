package dev.resilience.core.internal.deadline;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.DeadlineScope;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A timer for a deadline that may move. After {@link #close} returns, its task is not running and never will. */
public final class DeadlineTimer implements DeadlineScope.Timer {
    // A repeating task is first repeated quickly, because the work that it stops has usually just started.
    private static final long FIRST_PAUSE_NANOS = 1_000_000;
    private static final long MAX_PAUSE_NANOS = 100_000_000;

    private final TimeSource time;

    /** Gives the time that remains after a reading of the clock. A negative result stops the timer. */
    private final LongUnaryOperator remainingNanos;

    private final Runnable task;

    /** The group in which a repeating task runs. Null for a task that runs once, on the timer's thread. */
    private final @Nullable Object group;

    private final ReentrantLock lock = new ReentrantLock();
    private Runnable cancel = () -> {};
    private long pause = FIRST_PAUSE_NANOS;
    private boolean closed;

    /** With a group, the task may block, and is repeated with exponential backoff. */
    DeadlineTimer(TimeSource time, LongUnaryOperator remainingNanos, Runnable task, @Nullable Object group) {
        this.time = time;
        this.remainingNanos = remainingNanos;
        this.task = task;
        this.group = group;
        step();
    }

    /** Runs the task once, when no time remains. The task must not block. */
    public static DeadlineTimer once(TimeSource time, LongSupplier remainingNanos, Runnable task) {
        return new DeadlineTimer(time, now -> remainingNanos.getAsLong(), task, null);
    }

    private void step() {
        lock.lock();
        try {
            long now = time.nanos();
            long nanos = closed ? -1 : remainingNanos.applyAsLong(now);
            if (nanos == 0) {
                task.run();
                now = time.nanos();
                nanos = group != null && !closed ? pause : 0;
                pause = Math.min(2 * pause, MAX_PAUSE_NANOS);
            }
            if (nanos > 0) {
                Object own = group;
                cancel = time.scheduleTimeout(
                        now, nanos, own == null ? this::step : () -> time.execute(own, this::step));
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
            cancel.run();
        } finally {
            lock.unlock();
        }
    }
}
