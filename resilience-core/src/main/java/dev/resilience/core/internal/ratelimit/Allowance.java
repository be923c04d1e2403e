package dev.resilience.core.internal.ratelimit;

/** One key's permits, as a call sees them after it has asked, wherever they are kept. */
interface Allowance {
    /** Gives back what was granted for that time, as far as this cannot let the limit be passed. */
    void refund(RateParameters rule, int cost, long at);

    /** How many permits are out. */
    double used(RateParameters rule);

    /** The time until no permit is out. */
    long restoredIn(RateParameters rule);
}
