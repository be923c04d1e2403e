package dev.resilience.core.internal.deadline;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.DeadlineScope;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/** A timer for a moment that may move. Once {@link #close} has returned, its task is not running and never will. */
public final class DeadlineTimer implements DeadlineScope.Timer {
    private static final long LONGEST_PAUSE_NANOS = 100_000_000;

    private final TimeSource time;
    private final LongSupplier left;
    private final Runnable task;
    private final boolean persistent;
    private final ReentrantLock lock = new ReentrantLock();
    private Runnable cancel = () -> {};
    private long pause = 1_000_000;
    private boolean closed;

    private DeadlineTimer(TimeSource time, LongSupplier left, Runnable task, boolean persistent) {
        this.time = time;
        this.left = left;
        this.task = task;
        this.persistent = persistent;
        step();
    }

    /** Runs a task that never blocks, once, when no time is left. */
    public static DeadlineTimer once(TimeSource time, LongSupplier left, Runnable task) {
        return new DeadlineTimer(time, left, task, false);
    }

    /** Runs a task that may block when no time is left, and then after each of a growing pause. */
    static DeadlineTimer repeatedly(TimeSource time, LongSupplier left, Runnable task) {
        return new DeadlineTimer(time, left, task, true);
    }

    private void step() {
        lock.lock();
        try {
            long nanos = closed ? -1 : left.getAsLong();
            if (nanos == 0) {
                task.run();
                nanos = persistent && !closed ? pause : 0;
                pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS);
            }
            if (nanos > 0) {
                cancel = time.schedule(nanos, persistent ? () -> time.execute(this::step) : this::step);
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
