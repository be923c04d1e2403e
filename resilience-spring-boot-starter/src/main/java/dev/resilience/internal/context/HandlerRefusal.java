package dev.resilience.internal.context;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;

/**
 * Refunds the permits of HTTP rules when a guard on the request's handler refuses it. The rules have passed the request
 * on by then, but the handler, whose calls their limits are meant to count, has not run.
 */
public final class HandlerRefusal implements Permit {
    private static final Permit REPORT = call -> {
        HandlerRefusal state = call.attached(HandlerRefusal.class);
        if (state != null) {
            if (call.started() || call.outcome() != Outcome.REFUSED) {
                state.handled = true;
            } else {
                state.refused = true;
            }
        }
        return DONE;
    };

    /**
     * Goes in a handler's plan, and records whether the handler was refused. It is outermost, because a request that a
     * fallback answers has been served.
     */
    public static final Policy.Placed REPORTER = new Policy.Placed(Kind.FEATURE, -2, call -> REPORT);

    /** Goes in the plan of HTTP rules, just inside their rate limits, and causes the refund. */
    public static final Policy.Placed LISTENER = new Policy.Placed(Kind.BULKHEAD, -1, HandlerRefusal::listen);

    private volatile boolean refused;

    /** A request can reach a handler more than once, as by a forward. */
    private volatile boolean handled;

    private HandlerRefusal() {}

    private static Permit listen(Call rules) {
        HandlerRefusal state = rules.attached(HandlerRefusal.class);
        if (state == null) {
            state = new HandlerRefusal();
            rules.attach(state);
        }
        return state;
    }

    @Override
    public Decision release(Call rules) {
        if (refused && !handled) {
            rules.setStarted(false);
        }
        return DONE;
    }
}
