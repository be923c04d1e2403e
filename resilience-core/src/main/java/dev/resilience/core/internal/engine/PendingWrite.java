package dev.resilience.core.internal.engine;

import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.WriteRecord;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.WriteLog;
import org.jspecify.annotations.Nullable;

/**
 * A commit, or a write in autocommit mode, that is being sent to a database. A caller keeps waiting for it past the
 * deadline, and no retry starts until its result is known.
 *
 * <p>This resolves the race between a write and the deadline. A writer reads the clock and registers in one step, under
 * the deadline's {@linkplain AttemptDeadline#writeLock lock}. A caller that gives up first reads the clock, and then
 * looks for writers under that lock. So either the caller sees the write, or the writer finds that it is too late. The
 * caller never sees a write that is then rejected.
 */
final class PendingWrite implements WriteLog.Pending {
    private final CallState call;
    private final @Nullable WriteRecord record;
    private final @Nullable AttemptDeadline deadline;

    private PendingWrite(CallState call, @Nullable AttemptDeadline deadline) {
        this.call = call;
        this.record = call.writes();
        this.deadline = deadline;
        if (record != null) {
            record.begin();
        }
        if (deadline != null) {
            deadline.writes.begin();
        }
    }

    /** Throws if it is too late to write. Otherwise {@link #end} must follow, once. */
    static PendingWrite begin(CallState call) {
        AttemptDeadline deadline = call.deadline();
        if (deadline == null) {
            return new PendingWrite(call, null);
        }
        synchronized (deadline.writeLock()) {
            deadline.check(null);
            return new PendingWrite(call, deadline);
        }
    }

    /** For a write that goes ahead whatever the deadline says. */
    static PendingWrite beginEvenIfLate(CallState call) {
        return new PendingWrite(call, call.deadline());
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
