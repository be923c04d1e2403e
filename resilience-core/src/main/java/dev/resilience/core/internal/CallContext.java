package dev.resilience.core.internal;

import dev.resilience.core.Priority;
import org.jspecify.annotations.Nullable;

/**
 * What a call inherits and hands on: who is calling, the priority and the deadline. Nested calls read nothing else of
 * it. This is a superclass and not a field, so that a call is one allocation.
 */
public abstract sealed class CallContext permits Call {
    /** Who is calling, fixed for a call that may leave its thread. */
    public record Caller(@Nullable String user, @Nullable Request request) {}

    final Plan plan;

    @Nullable
    Span deadline;

    private @Nullable CallContext parent;
    private @Nullable Caller caller;
    private @Nullable Priority priority;
    private @Nullable Object ticket;
    private @Nullable Writes writes;
    private @Nullable Attachment attachments;

    private record Attachment(Object value, @Nullable Attachment next) {}

    CallContext(Plan plan) {
        this.plan = plan;
    }

    /** Places this call inside another, whose priority and deadline it inherits. */
    public void nestIn(@Nullable CallContext outer) {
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

    public @Nullable Call parent() {
        return (Call) parent;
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

    public @Nullable Request request() {
        Caller fixed = inheritedCaller();
        return fixed != null ? fixed.request : Ambient.request();
    }

    private @Nullable Caller inheritedCaller() {
        return caller != null || parent == null ? caller : parent.inheritedCaller();
    }

    /** The priority of this call's feature, or else of the call around it. */
    public @Nullable Priority priority() {
        return priority;
    }

    /** The priority, lowered to the highest that the tenant may have. */
    public Priority rank(Priority own) {
        Request request = request();
        Priority ceiling = request == null ? null : request.ceiling();
        return ceiling != null && own.outranks(ceiling) ? ceiling : own;
    }

    public void setPriority(Priority priority) {
        this.priority = priority;
    }

    public @Nullable Span deadline() {
        return deadline == null ? null : deadline.inForce();
    }

    /** Starts a record of what this call and the work nested in it write from now on. */
    public Writes recordWrites() {
        Writes record = new Writes(writes);
        writes = record;
        return record;
    }

    /** The innermost record of writes, or null if nothing around this call keeps one. */
    public @Nullable Writes writes() {
        return writes;
    }

    /** Hands a value on to all work nested in this call, on any thread. It replaces an inherited one of its class. */
    public void attach(Object value) {
        Attachment all = new Attachment(value, null);
        for (Attachment each = attachments; each != null; each = each.next) {
            if (each.value.getClass() != value.getClass()) {
                all = new Attachment(each.value, all);
            }
        }
        attachments = all;
    }

    /** The value of that type that this call, or the nearest one around it, has attached. */
    public <T> @Nullable T attached(Class<T> type) {
        for (Attachment each = attachments; each != null; each = each.next) {
            if (type.isInstance(each.value)) {
                return type.cast(each.value);
            }
        }
        return null;
    }

    /** Shortens a wait so that it does not outlast the deadline. */
    public long limitWait(long nanos) {
        Span limit = deadline();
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
