package dev.resilience.core.internal.deadline;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.DeadlineScope;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A timer for a deadline that may move. After {@link #close} returns, its task is not running and never will. */
public final class DeadlineTimer implements DeadlineScope.Timer {
    private static final long MAX_PAUSE_NANOS = 100_000_000;

    private final TimeSource time;
    private final LongSupplier remainingNanos;
    private final Runnable task;

    /** The group in which a repeating task runs. Null for a task that runs once, on the timer's thread. */
    private final @Nullable Object group;

    private final ReentrantLock lock = new ReentrantLock();
    private Runnable cancel = () -> {};
    private long pause = 1_000_000;
    private boolean closed;

    private DeadlineTimer(TimeSource time, LongSupplier remainingNanos, Runnable task, @Nullable Object group) {
        this.time = time;
        this.remainingNanos = remainingNanos;
        this.task = task;
        this.group = group;
        step();
    }

    /** Runs the task once, when no time remains. The task must not block. */
    public static DeadlineTimer once(TimeSource time, LongSupplier remainingNanos, Runnable task) {
        return new DeadlineTimer(time, remainingNanos, task, null);
    }

    /** Runs the task when no time remains, and then repeats it with exponential backoff. The task may block. */
    static DeadlineTimer repeatedly(TimeSource time, LongSupplier remainingNanos, Object group, Runnable task) {
        return new DeadlineTimer(time, remainingNanos, task, group);
    }

    private void step() {
        lock.lock();
        try {
            long nanos = closed ? -1 : remainingNanos.getAsLong();
            if (nanos == 0) {
                task.run();
                nanos = group != null && !closed ? pause : 0;
                pause = Math.min(2 * pause, MAX_PAUSE_NANOS);
            }
            if (nanos > 0) {
                Object own = group;
                cancel = time.scheduleTimeout(
                        time.nanos(), nanos, own == null ? this::step : () -> time.execute(own, this::step));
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
