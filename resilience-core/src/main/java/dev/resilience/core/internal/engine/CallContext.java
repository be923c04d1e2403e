package dev.resilience.core.internal.engine;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.WriteRecord;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Request;
import org.jspecify.annotations.Nullable;

/**
 * What a call inherits and hands on: who is calling, the priority and the deadline. Nested calls read nothing else of
 * it. This is a superclass and not a field, so that a call is one allocation.
 */
public abstract sealed class CallContext implements Call permits CallState {
    /** Who is calling, fixed for a call that may leave its thread. */
    public record Caller(@Nullable String user, @Nullable Request request) {}

    final CompiledPlan plan;

    @Nullable
    AttemptDeadline deadline;

    private @Nullable CallContext parent;
    private @Nullable Caller caller;
    private @Nullable Priority priority;
    private @Nullable Object ticket;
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

    /** Hands on all but the deadline, with no link back to this call. */
    void copyTo(CallContext fork) {
        fork.priority = priority;
        fork.writes = writes;
        fork.attachments = attachments;
        fork.caller = inheritedCaller();
        for (CallContext each = this; each != null && fork.ticket == null; each = each.parent) {
            fork.ticket = each.ticket;
        }
    }

    @Override
    public @Nullable CallState parent() {
        return (CallState) parent;
    }

    /** Who is calling, as this thread sees it now. */
    public Caller findCaller() {
        Request request = request();
        if (request != null) {
            request.share();
        }
        return new Caller(user(), request);
    }

    public void fixCaller(Caller fixed) {
        caller = fixed;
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
        Caller inherited = inheritedCaller();
        Request request = request();
        return inherited != null && inherited.user != null ? inherited.user : request != null ? request.user() : null;
    }

    @Override
    public @Nullable Request request() {
        Caller fixed = inheritedCaller();
        return fixed != null ? fixed.request : CurrentCall.request();
    }

    private @Nullable Caller inheritedCaller() {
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

    /** The latest attempt, as automatic shedding knows it. */
    public @Nullable Object ticket() {
        return ticket;
    }

    public void setTicket(Object ticket) {
        this.ticket = ticket;
    }
}
