package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;

/**
 * The answer to a request for permits.
 *
 * @param at the time at which the call may proceed or, for a refusal, the negated time until it would be granted
 */
record Grant(RateParameters params, Allowance from, int cost, long at) implements Permit {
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
            from.refund(params, cost, at);
        }
    }
}
