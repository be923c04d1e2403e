package dev.resilience.core.internal;

import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * What one piece of work may have changed in a database. A retry keeps such a record, and so does each deadline. The
 * database adapters report through {@link PendingWrite} to the innermost records, which pass each report on to the
 * records around them. It is safe for any thread.
 */
public final class Writes {
    private static final AtomicIntegerFieldUpdater<Writes> UNDER_WAY =
            AtomicIntegerFieldUpdater.newUpdater(Writes.class, "underWay");
    private static final AtomicIntegerFieldUpdater<Writes> OPEN_TRANSACTIONS =
            AtomicIntegerFieldUpdater.newUpdater(Writes.class, "openTransactions");

    private @Nullable Writes outer;
    private boolean closed;
    private volatile int underWay;
    private volatile int openTransactions;
    private volatile boolean written;
    private volatile long writtenAt;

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
    public void close() {
        closed = true;
    }

    /** A commit, or a write in autocommit, is about to be sent. {@link #end} must follow. */
    void begin() {
        for (Writes each = this; each != null; each = each.outer) {
            UNDER_WAY.incrementAndGet(each);
        }
    }

    /** Ends what {@link #begin} began. */
    void end(boolean mayHaveTakenEffect, long now) {
        for (Writes each = this; each != null; each = each.outer) {
            if (mayHaveTakenEffect) {
                each.writtenAt = now;
                each.written = true;
            }
            UNDER_WAY.decrementAndGet(each);
        }
    }

    /**
     * The work has run a statement in the transaction that has these users. This adds the records that are new to it,
     * and each of those must {@link #leaveTransaction} when it ends.
     */
    public void joinTransaction(List<Writes> users) {
        users.removeIf(user -> user.closed); // A long transaction may serve any number of calls.
        for (Writes each = nearestOpen(this); each != null; each = nearestOpen(each.outer)) {
            if (!users.contains(each)) {
                users.add(each);
                OPEN_TRANSACTIONS.incrementAndGet(each);
            }
        }
    }

    public void leaveTransaction() {
        OPEN_TRANSACTIONS.decrementAndGet(this);
    }

    /** Notes a write whose end nobody can observe or wait for. */
    public void markWritten() {
        for (Writes each = this; each != null; each = each.outer) {
            each.written = true;
        }
    }

    /** Whether a write has been sent, and is not known to have failed. Once true, it stays true. */
    public boolean hasWritten() {
        return written;
    }

    /** Whether a write may have taken effect, or is being sent now. */
    public boolean mayHaveWritten() {
        return underWay > 0 || written;
    }

    /** Whether the work has used a transaction that is still open, such as its caller's. */
    public boolean usedOpenTransaction() {
        return openTransactions > 0;
    }

    /** Whether a write is being sent now, or ended less than that many nanoseconds ago. */
    boolean wroteWithin(long nanos, long now) {
        boolean busy = underWay > 0; // Read first: end() sets the time before it lowers the count.
        return busy || (written && now - writtenAt < nanos);
    }
}
