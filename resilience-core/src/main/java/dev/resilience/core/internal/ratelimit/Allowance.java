package dev.resilience.core.internal.ratelimit;

/** One key's permits, in this instance or in the shared store, as a call sees them after its request. */
interface Allowance {
    /** Returns the permits that were granted for that time, as far as that is possible without exceeding the limit. */
    void refund(RateParameters params, int cost, long at);

    /** How many permits are in use. {@code now} must be a fresh reading of the clock. */
    double used(RateParameters params, long now);

    default double used(RateParameters params) {
        return used(params, params.now());
    }

    /** The time from {@code now} until no permit is in use. */
    long restoredIn(RateParameters params, long now);
}
