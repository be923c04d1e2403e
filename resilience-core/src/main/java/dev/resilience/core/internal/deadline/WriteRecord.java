package dev.resilience.core.internal.deadline;

import dev.resilience.core.spi.WriteLog;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** A log of writes, linked to the logs around it. */
public final class WriteRecord implements WriteLog {
    private static final AtomicIntegerFieldUpdater<WriteRecord> IN_PROGRESS =
            AtomicIntegerFieldUpdater.newUpdater(WriteRecord.class, "inProgress");
    private static final AtomicIntegerFieldUpdater<WriteRecord> OPEN_TRANSACTIONS =
            AtomicIntegerFieldUpdater.newUpdater(WriteRecord.class, "openTransactions");

    private @Nullable WriteRecord outer;
    private boolean closed;
    private volatile int inProgress;
    private volatile int openTransactions;
    private volatile boolean written;
    private volatile long writtenAt;

    public WriteRecord(@Nullable WriteRecord around) {
        outer = nearestOpen(around);
        if (outer != null) {
            // Without this, a task that keeps starting its successor would chain all their records together.
            outer.outer = nearestOpen(outer.outer);
        }
    }

    private static @Nullable WriteRecord nearestOpen(@Nullable WriteRecord from) {
        WriteRecord each = from;
        while (each != null && each.closed) {
            each = each.outer;
        }
        return each;
    }

    @Override
    public void close() {
        closed = true;
    }

    /** Records that a commit, or a write in autocommit, is about to be sent. {@link #end} must follow. */
    public void begin() {
        for (WriteRecord each = this; each != null; each = each.outer) {
            IN_PROGRESS.incrementAndGet(each);
        }
    }

    /** Ends what {@link #begin} began. */
    public void end(boolean mayHaveTakenEffect, long now) {
        for (WriteRecord each = this; each != null; each = each.outer) {
            if (mayHaveTakenEffect) {
                each.writtenAt = now;
                each.written = true;
            }
            IN_PROGRESS.decrementAndGet(each);
        }
    }

    @Override
    public void joinTransaction(List<WriteLog> users) {
        users.removeIf(user -> ((WriteRecord) user).closed); // A long transaction may serve any number of calls.
        for (WriteRecord each = nearestOpen(this); each != null; each = nearestOpen(each.outer)) {
            if (!users.contains(each)) {
                users.add(each);
                OPEN_TRANSACTIONS.incrementAndGet(each);
            }
        }
    }

    @Override
    public void leaveTransaction() {
        OPEN_TRANSACTIONS.decrementAndGet(this);
    }

    @Override
    public void markWritten() {
        for (WriteRecord each = this; each != null; each = each.outer) {
            each.written = true;
        }
    }

    @Override
    public boolean hasWritten() {
        return written;
    }

    @Override
    public boolean mayHaveWritten() {
        return inProgress > 0 || written;
    }

    @Override
    public boolean usedOpenTransaction() {
        return openTransactions > 0;
    }

    /** Whether a write has begun and not ended. */
    boolean isWriting() {
        return inProgress > 0;
    }

    /** Whether a write ended less than that many nanoseconds ago. */
    boolean wroteWithin(long nanos, long now) {
        return written && now - writtenAt < nanos;
    }
}
