package dev.resilience.core.internal;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * What one piece of work may have changed in a database. The database adapters report to the innermost record, which
 * passes each report on to the records around it. Retries and timeouts read it. It is safe for any thread.
 */
public final class Writes {
    private static final long NEVER = Long.MIN_VALUE;
    private static final AtomicIntegerFieldUpdater<Writes> UNDER_WAY =
            AtomicIntegerFieldUpdater.newUpdater(Writes.class, "underWay");
    private static final AtomicIntegerFieldUpdater<Writes> OPEN_TRANSACTIONS =
            AtomicIntegerFieldUpdater.newUpdater(Writes.class, "openTransactions");

    private @Nullable Writes outer;
    private boolean closed;
    private volatile int underWay;
    private volatile int openTransactions;
    private volatile long writtenAt = NEVER;

    Writes(@Nullable Writes around) {
        outer = nearestOpen(around);
        if (outer != null) {
            // Without this, a task that keeps starting its successor would chain all their records together.
            outer.outer = nearestOpen(outer.outer);
        }
    }

    private static @Nullable Writes nearestOpen(@Nullable Writes from) {
        Writes each = from;
        while (each != null && each.closed) {
            each = each.outer;
        }
        return each;
    }

    /** Nobody reads this record any longer. It still passes reports on. */
    void close() {
        closed = true;
    }

    /** A commit, or a write in autocommit, is about to be sent. {@link #end} must follow. */
    public void begin() {
        for (Writes each = this; each != null; each = each.outer) {
            UNDER_WAY.incrementAndGet(each);
        }
    }

    /** Ends what {@link #begin} began. */
    public void end(boolean mayHaveTakenEffect, long now) {
        for (Writes each = this; each != null; each = each.outer) {
            if (mayHaveTakenEffect) {
                each.writtenAt = now;
            }
            UNDER_WAY.decrementAndGet(each);
        }
    }

    /** The work has run a statement in a transaction. {@link #leaveTransaction} follows when that one ends. */
    public void joinTransaction() {
        addTransactions(1);
    }

    public void leaveTransaction() {
        addTransactions(-1);
    }

    private void addTransactions(int count) {
        for (Writes each = this; each != null; each = each.outer) {
            OPEN_TRANSACTIONS.addAndGet(each, count);
        }
    }

    /** Whether a write may have taken effect, or is being sent now. */
    public boolean mayHaveWritten() {
        return underWay > 0 || writtenAt != NEVER;
    }

    /** Whether the work has used a transaction that is still open, such as its caller's. */
    public boolean usedOpenTransaction() {
        return openTransactions > 0;
    }

    /** Whether a write is being sent now, or ended less than that many nanoseconds ago. */
    boolean wroteWithin(long nanos, long now) {
        boolean busy = underWay > 0; // Read first: end() sets the time before it lowers the count.
        long at = writtenAt;
        return busy || (at != NEVER && now - at < nanos);
    }
}
