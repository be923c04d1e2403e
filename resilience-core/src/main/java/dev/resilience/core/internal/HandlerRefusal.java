package dev.resilience.core.internal;

/**
 * Tells the limits of HTTP rules that a guard on the request's handler refused it. A rule's work is the rest of the
 * request, which has started by then, but the work that the limit counts has not.
 */
public final class HandlerRefusal {
    private static final Permit REPORT = call -> {
        HandlerRefusal record = call.attached(HandlerRefusal.class);
        if (record != null) {
            if (call.started() || call.outcome() != Outcome.REFUSED) {
                record.handled = true;
            } else {
                record.refused = true;
            }
        }
        return Decision.DONE;
    };

    /** For the plan of a handler. It is outermost, because a request that a fallback answers has been served. */
    public static final Policy.Placed REPORTER = new Policy.Placed(-1, call -> REPORT);

    private volatile boolean refused;

    /** A request can reach a handler more than once, as by a forward. */
    private volatile boolean handled;

    private HandlerRefusal() {}

    /** Has the handlers that run inside this call of a rule report to it. */
    public static void listen(Call rule) {
        if (rule.attached(HandlerRefusal.class) == null) {
            rule.attach(new HandlerRefusal());
        }
    }

    /** Whether this is the call of a rule, and every guarded handler that its request reached refused it. */
    public static boolean ended(Call call) {
        HandlerRefusal record = call.target() instanceof Request ? call.attached(HandlerRefusal.class) : null;
        return record != null && record.refused && !record.handled;
    }
}
