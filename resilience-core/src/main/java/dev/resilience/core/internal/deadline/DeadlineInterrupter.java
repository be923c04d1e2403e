package dev.resilience.core.internal.deadline;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import org.jspecify.annotations.Nullable;

/**
 * Interrupts a thread at a deadline. When it is closed, it clears its own interrupt but nobody else's. While it is on
 * {@linkplain Interrupter#hold hold}, the interrupt is postponed.
 *
 * <p>An interrupt closes any channel that a running thread goes on to use, for all of that channel's users. So a
 * running thread is polled, and interrupted when it next waits or its grace period is over.
 */
public final class DeadlineInterrupter extends Interrupter {
    private static final long FIRST_POLL_NANOS = 1_000_000;
    private static final long MAX_POLL_NANOS = 8_000_000;

    /**
     * Interrupts have their own group, because one may block: it closes the thread's channel, which waits for that
     * channel's I/O.
     */
    private enum Group {
        POLLS,
        INTERRUPTS
    }

    private final Thread thread = Thread.currentThread();
    private final @Nullable DeadlineInterrupter outer = (DeadlineInterrupter) INNERMOST.get();
    private final AttemptDeadline deadline;
    private final Runnable cancel;
    private int holds;
    // Each thread sets its own field and then reads the other's, so close() needs no lock if the timer never fired.
    private volatile @Nullable Overdue overdue;
    private volatile boolean closed;

    /** @param justStarted whether the deadline started a moment ago, which saves a clock reading */
    public DeadlineInterrupter(AttemptDeadline deadline, boolean justStarted) {
        INNERMOST.set(this);
        this.deadline = deadline;
        cancel = deadline.scheduleAtEarliestEnd(justStarted, this::onDue);
    }

    private synchronized void onDue() {
        Overdue due = new Overdue();
        overdue = due;
        due.watch();
    }

    @Override
    protected void holdWithOuter() {
        for (DeadlineInterrupter each = this; each != null; each = each.outer) {
            synchronized (each) {
                each.holds++;
                Overdue due = each.overdue;
                if (due != null) {
                    due.clearOwnInterrupt();
                }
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
                Overdue due = each.overdue;
                if (due != null) {
                    due.watch();
                }
            }
        }
    }

    @Override
    public void close() {
        cancel.run();
        INNERMOST.set(outer);
        closed = true;
        Overdue due = overdue;
        if (due != null) {
            DeadlineScope.Timer started;
            synchronized (this) {
                due.clearOwnInterrupt();
                started = due.timer;
            }
            if (started != null) {
                started.close();
            }
        }
        // An outer interrupter may have fired meanwhile. It found our flag set, or this work consumed its interrupt, so
        // it must interrupt again.
        resume(outer, 0);
    }

    /** The state after the first timer has fired, which most calls never need. The interrupter's monitor guards it. */
    private final class Overdue {
        private final TimeSource time = deadline.time();
        private DeadlineScope.@Nullable Timer timer;
        private boolean awaitsTimer;
        private boolean polling;
        private boolean interrupted;
        private long polledAt;

        /** The work has caught our interrupt. It may set the flag again after a clean-up, and that is still ours. */
        private boolean consumed;

        /** The time that the thread has run since the deadline or the last interrupt. Time on hold does not count. */
        private long ranNanos;

        void watch() {
            if (polling || !isDue()) {
                return;
            }
            if (time.interruptGraceNanos() == 0 || ThreadWaits.isWaiting(thread)) {
                interrupt();
            } else {
                polling = true;
                polledAt = time.nanos();
                time.execute(Group.POLLS, () -> poll(FIRST_POLL_NANOS, false));
            }
        }

        private boolean isDue() {
            if (closed || awaitsTimer) {
                return false;
            }
            if (deadline.nanosInForce(time.nanos()) == 0) {
                // If the flag is set, someone else set it, for example a shutdown. It must remain set after this call.
                return holds == 0 && !thread.isInterrupted();
            }
            // The deadline has moved, or the earliest one was an outer one that has been deactivated since.
            awaitsTimer = true;
            timer = deadline.onExpiry(() -> {
                synchronized (DeadlineInterrupter.this) {
                    awaitsTimer = false;
                    watch();
                }
            });
            return false;
        }

        private void poll(long pause, boolean sawStack) {
            boolean readsStack = !sawStack && !closed && ThreadWaits.mayHideWait(thread);
            boolean hiddenWait = readsStack && ThreadWaits.stackShowsWait(thread);
            long left;
            synchronized (DeadlineInterrupter.this) {
                if (!keepsPolling()) {
                    return;
                }
                if (hiddenWait || ThreadWaits.isWaiting(thread)) {
                    interrupt();
                    return;
                }
                long now = time.nanos();
                ranNanos += now - polledAt;
                polledAt = now;
                left = time.interruptGraceNanos() - ranNanos;
            }
            if (left <= 0) {
                time.execute(Group.INTERRUPTS, this::endGrace);
            } else {
                Runnable next = () -> poll(Math.min(2 * pause, MAX_POLL_NANOS), sawStack || readsStack);
                time.schedule(Math.min(pause, left), () -> time.execute(Group.POLLS, next));
            }
        }

        /** The flag is cleared first, since a timer that {@link #isDue} sets may fire at once and poll again. */
        private boolean keepsPolling() {
            polling = false;
            boolean due = isDue();
            polling |= due;
            return due;
        }

        private void endGrace() {
            synchronized (DeadlineInterrupter.this) {
                if (keepsPolling()) {
                    interrupt();
                }
            }
        }

        private void interrupt() {
            polling = false;
            ranNanos = 0;
            interrupted = true;
            thread.interrupt();
        }

        void clearOwnInterrupt() {
            if (interrupted || consumed) {
                interrupted = false;
                consumed |= !Thread.interrupted();
            }
        }
    }
}
