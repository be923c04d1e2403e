package dev.resilience.core.internal.deadline;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import org.jspecify.annotations.Nullable;

/**
 * Interrupts a thread at a deadline. When it is closed, it clears its own interrupt but nobody else's. While it is on
 * {@linkplain Interrupter#hold hold}, the interrupt is postponed.
 */
public final class DeadlineInterrupter extends Interrupter {

    private final Thread thread = Thread.currentThread();
    private final @Nullable DeadlineInterrupter outer = (DeadlineInterrupter) INNERMOST.get();
    private final AttemptDeadline deadline;
    private final Runnable cancel;
    private DeadlineScope.@Nullable Timer timer;
    private int holds;
    // Each thread sets its own flag and then reads the other's, so close() needs no lock if the timer never fired.
    private volatile boolean wasDue;
    private volatile boolean closed;
    private boolean fired;
    private boolean interrupted;

    /** @param justStarted whether the deadline started a moment ago, which saves a clock reading */
    public DeadlineInterrupter(AttemptDeadline deadline, boolean justStarted) {
        INNERMOST.set(this);
        this.deadline = deadline;
        cancel = deadline.scheduleAtEarliestEnd(justStarted, this::onDue);
    }

    /** The earliest deadline may be an outer one that has been deactivated since, so a new timer checks again. */
    private void onDue() {
        wasDue = true;
        DeadlineScope.Timer started = deadline.onExpiry(this::fire);
        synchronized (this) {
            if (!closed) {
                timer = started;
                return;
            }
        }
        started.close();
    }

    @Override
    protected void holdWithOuter() {
        for (DeadlineInterrupter each = this; each != null; each = each.outer) {
            synchronized (each) {
                each.holds++;
                each.clearOwnInterrupt();
            }
        }
    }

    @Override
    protected void resumeWithOuter() {
        resume(this, 1);
    }

    /** Interrupts this thread again if one of its deadlines has passed. */
    public static void interruptAgain() {
        resume((DeadlineInterrupter) INNERMOST.get(), 0);
    }

    private static void resume(@Nullable DeadlineInterrupter innermost, int holdsEnded) {
        for (DeadlineInterrupter each = innermost; each != null; each = each.outer) {
            synchronized (each) {
                each.holds -= holdsEnded;
                if (each.fired) {
                    each.fire();
                }
            }
        }
    }

    private synchronized void fire() {
        fired = true;
        // If the flag is already set, someone else set it, for example a shutdown. It must remain set after this call.
        if (!closed && holds == 0 && !thread.isInterrupted()) {
            interrupted = true;
            thread.interrupt();
        }
    }

    private void clearOwnInterrupt() {
        if (interrupted) {
            interrupted = false;
            Thread.interrupted();
        }
    }

    @Override
    public void close() {
        cancel.run();
        INNERMOST.set(outer);
        closed = true;
        if (wasDue) {
            DeadlineScope.Timer started;
            synchronized (this) {
                clearOwnInterrupt();
                started = timer;
            }
            if (started != null) {
                started.close();
            }
        }
        // An outer interrupter may have fired meanwhile. It found our flag set, or this work consumed its interrupt, so
        // it must interrupt again.
        resume(outer, 0);
    }
}
