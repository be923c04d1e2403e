package dev.resilience.core.internal.deadline;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import org.jspecify.annotations.Nullable;

/**
 * Interrupts a thread at a deadline, and sees to it that this interrupt, and no other, is gone afterwards. Code that an
 * interrupt would damage runs shielded, and the interrupt then comes after it.
 */
public final class DeadlineInterrupter extends Interrupter {

    private final Thread thread = Thread.currentThread();
    private final @Nullable DeadlineInterrupter outer = (DeadlineInterrupter) INNERMOST.get();
    private final AttemptDeadline deadline;
    private final Runnable cancel;
    private DeadlineScope.@Nullable Timer watch;
    private int holds;
    // Each side sets its own flag and then reads the other's, so an alarm that was never due closes without the lock.
    private volatile boolean wasDue;
    private volatile boolean over;
    private boolean fired;
    private boolean interrupted;

    /** @param justBegun whether the deadline started a moment ago, which spares a reading of the clock */
    public DeadlineInterrupter(AttemptDeadline deadline, boolean justBegun) {
        INNERMOST.set(this);
        this.deadline = deadline;
        cancel = deadline.whenFirstDue(justBegun, this::due);
    }

    /** An outer deadline that was due first may have been lifted since, so the watch looks again. */
    private void due() {
        wasDue = true;
        DeadlineScope.Timer started = deadline.onExpiry(this::fire);
        synchronized (this) {
            if (!over) {
                watch = started;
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
                each.takeBack();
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
        // A flag that is already set is someone else's, such as a shutdown's, and must outlive this call.
        if (!over && holds == 0 && !thread.isInterrupted()) {
            interrupted = true;
            thread.interrupt();
        }
    }

    private void takeBack() {
        if (interrupted) {
            interrupted = false;
            Thread.interrupted();
        }
    }

    @Override
    public void close() {
        cancel.run();
        INNERMOST.set(outer);
        over = true;
        if (wasDue) {
            DeadlineScope.Timer started;
            synchronized (this) {
                takeBack();
                started = watch;
            }
            if (started != null) {
                started.close();
            }
        }
        // An outer alarm that fired meanwhile relied on our interrupt, or had its own spent on this work.
        resume(outer, 0);
    }
}
