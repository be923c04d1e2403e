package dev.resilience.core.internal.engine;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.WriteRecord;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.WriteLog;
import org.jspecify.annotations.Nullable;

/**
 * A commit, or a write in autocommit mode, that is being sent to a database. A caller keeps waiting for it past the
 * deadline, and no retry starts until its result is known.
 *
 * <p>This resolves the race between a write and the deadline. A writer first registers and then reads the clock. A
 * caller that gives up first reads the clock and then looks for writers. So at least one of them sees the other.
 */
final class PendingWrite implements WriteLog.Pending {
    private final CallState call;
    private final @Nullable WriteRecord record;
    private final @Nullable AttemptDeadline deadline;

    private PendingWrite(CallState call) {
        this.call = call;
        this.record = call.writes();
        this.deadline = call.deadline();
        if (record != null) {
            record.begin();
        }
        if (deadline != null) {
            deadline.writes.begin();
        }
    }

    /** Throws if it is too late to write. Otherwise {@link #end} must follow, once. */
    static PendingWrite begin(CallState call) {
        PendingWrite write = new PendingWrite(call);
        try {
            if (write.deadline != null) {
                write.deadline.check(null);
            }
        } catch (DeadlineExceededException late) {
            write.end(false);
            throw late;
        }
        return write;
    }

    /** For a write that goes ahead whatever the deadline says. */
    static PendingWrite beginEvenIfLate(CallState call) {
        return new PendingWrite(call);
    }

    /** Updates the retry's log first, so that it is up to date before any caller stops waiting. */
    @Override
    public void end(boolean mayHaveTakenEffect) {
        long now = call.plan.engine.time().nanos();
        CallContext.Admitted ticket = call.ticket();
        if (ticket != null && mayHaveTakenEffect) {
            ticket.noteWrite();
        }
        Request request = mayHaveTakenEffect ? call.request() : null;
        if (request != null) {
            request.noteWrite();
        }
        if (record != null) {
            record.end(mayHaveTakenEffect, now);
        }
        if (deadline != null) {
            deadline.writes.end(mayHaveTakenEffect, now);
        }
    }
}
