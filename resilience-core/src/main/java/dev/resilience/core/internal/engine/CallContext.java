package dev.resilience.core.internal.engine;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.WriteRecord;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Request;
import org.jspecify.annotations.Nullable;

/**
 * What a call inherits and passes on to nested calls: who is calling, the priority and the deadline. This is a
 * superclass and not a field, so that a call needs only one allocation.
 */
public abstract sealed class CallContext implements Call permits CallResult {
    /** The user and the request, captured for a call that may continue on another thread. */
    public record CallerSnapshot(
            @Nullable String user, @Nullable Request request) {
        private static final CallerSnapshot UNKNOWN = new CallerSnapshot(null, null);
    }

    /** What overload control keeps for a call. */
    public interface Admitted {
        /** Records that the call, or work nested in it, may have changed stored data. */
        void noteWrite();

        /** Whether its request or job has had such a write. */
        boolean hasWritten();

        /** Called before the call's fallback runs. Returns the ticket that the fallback works under. */
        @Nullable
        Admitted beginFallback();
    }

    final CompiledPlan plan;

    @Nullable
    AttemptDeadline deadline;

    private @Nullable CallContext parent;
    private @Nullable CallerSnapshot caller;
    private @Nullable Priority priority;
    private @Nullable Admitted ticket;
    private @Nullable WriteRecord writes;
    private @Nullable Attachment attachments;

    private record Attachment(Object value, @Nullable Attachment next) {}

    CallContext(CompiledPlan plan) {
        this.plan = plan;
    }

    @Override
    public void nestIn(@Nullable Call around) {
        CallContext outer = (CallContext) around;
        parent = outer;
        if (outer != null) {
            priority = outer.priority;
            writes = outer.writes;
            attachments = outer.attachments;
            deadline = outer.deadline();
        }
    }

    /** Copies everything except the deadline. The fork keeps no reference to this call. */
    void copyTo(CallContext fork) {
        fork.priority = priority;
        fork.writes = writes;
        fork.attachments = attachments;
        fork.caller = inheritedCaller();
        fork.ticket = ticket();
    }

    @Override
    public @Nullable CallState parent() {
        return (CallState) parent;
    }

    /** Who is calling, as this thread sees it now. */
    public CallerSnapshot captureCaller() {
        Request request = request();
        if (request != null) {
            request.share();
        }
        String user = user();
        return user == null && request == null ? CallerSnapshot.UNKNOWN : new CallerSnapshot(user, request);
    }

    public void setCaller(CallerSnapshot captured) {
        caller = captured;
    }

    @Override
    public @Nullable String user() {
        if (caller != null) {
            return caller.user;
        }
        String user = plan.engine.host().user();
        if (user != null) {
            return user;
        }
        CallerSnapshot inherited = inheritedCaller();
        Request request = request();
        return inherited != null && inherited.user != null ? inherited.user : request != null ? request.user() : null;
    }

    @Override
    public @Nullable Request request() {
        CallerSnapshot captured = inheritedCaller();
        return captured != null ? captured.request : CurrentCall.request();
    }

    private @Nullable CallerSnapshot inheritedCaller() {
        return caller != null || parent == null ? caller : parent.inheritedCaller();
    }

    @Override
    public @Nullable Priority priority() {
        return priority;
    }

    @Override
    public Priority rank(Priority own) {
        Request request = request();
        Priority ceiling = request == null ? null : request.ceiling();
        return ceiling != null && own.outranks(ceiling) ? ceiling : own;
    }

    @Override
    public void setPriority(Priority priority) {
        this.priority = priority;
    }

    @Override
    public @Nullable AttemptDeadline deadline() {
        return deadline == null ? null : deadline.inForce();
    }

    @Override
    public WriteRecord recordWrites() {
        WriteRecord record = new WriteRecord(writes);
        writes = record;
        return record;
    }

    @Override
    public @Nullable WriteRecord writes() {
        return writes;
    }

    @Override
    public boolean hasWritten() {
        Admitted admitted = ticket();
        Request request = request();
        return (writes != null && writes.mayHaveWritten())
                || (admitted != null && admitted.hasWritten())
                || (request != null && request.hasWritten());
    }

    @Override
    public void attach(Object value) {
        Attachment all = new Attachment(value, null);
        for (Attachment each = attachments; each != null; each = each.next) {
            if (each.value.getClass() != value.getClass()) {
                all = new Attachment(each.value, all);
            }
        }
        attachments = all;
    }

    @Override
    public <T> @Nullable T attached(Class<T> type) {
        for (Attachment each = attachments; each != null; each = each.next) {
            if (type.isInstance(each.value)) {
                return type.cast(each.value);
            }
        }
        return null;
    }

    @Override
    public long limitWait(long nanos) {
        AttemptDeadline limit = deadline();
        return limit == null || nanos == 0 ? nanos : Math.min(nanos, limit.remainingNanos());
    }

    /** The ticket of the latest attempt, or else of the nearest call around this one. */
    public @Nullable Admitted ticket() {
        return ticket != null || parent == null ? ticket : parent.ticket();
    }

    /** Tells overload control that the call's fallback is about to run. */
    void moveTicketToFallback() {
        ticket = ticket == null ? null : ticket.beginFallback();
    }

    public void setTicket(Admitted ticket) {
        this.ticket = ticket;
    }
}
