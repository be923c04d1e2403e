package dev.resilience.core.internal;

import dev.resilience.core.DeadlineExceededException;
import org.jspecify.annotations.Nullable;

/**
 * A commit, or a write in autocommit, on its way to a database. Callers that could leave at the deadline wait for it,
 * and no retry starts before its end is known.
 *
 * <p>This settles the race between a write and the deadline. A writer first says so and then reads the clock; a caller
 * who gives up first reads the clock and then looks for writers. So one of them always sees the other.
 */
public final class PendingWrite {
    private final Call call;
    private final @Nullable Writes record;
    private final @Nullable Span deadline;

    private PendingWrite(Call call) {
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
    public static PendingWrite begin(Call call) {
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
    public static PendingWrite beginEvenIfLate(Call call) {
        return new PendingWrite(call);
    }

    /** A retry hears of the end before any caller stops waiting. */
    public void end(boolean mayHaveTakenEffect) {
        long now = call.plan.engine.time().nanos();
        if (record != null) {
            record.end(mayHaveTakenEffect, now);
        }
        if (deadline != null) {
            deadline.writes.end(mayHaveTakenEffect, now);
        }
    }
}
