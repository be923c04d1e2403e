package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;

/** What an allowance answered: the time at which the call may go, or else minus the time until it would be granted. */
record Grant(RateParameters rule, Allowance from, int cost, long at) implements Permit {
    /** A call that never reached its work gives its permits back, whatever stopped it. */
    @Override
    public Decision release(Call call) {
        if (!call.started()) {
            refund();
        }
        return DONE;
    }

    void refund() {
        if (at >= 0) {
            from.refund(rule, cost, at);
        }
    }
}
