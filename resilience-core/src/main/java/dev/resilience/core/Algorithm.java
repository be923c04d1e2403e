package dev.resilience.core;

/** How a rate limit counts. */
public enum Algorithm {
    /** Not set here. The settings decide, and their default is {@link #TOKEN_BUCKET}. */
    DEFAULT,
    /**
     * Refills permits at a steady rate, and allows a burst.
     *
     * <p>The time between permits is rounded down to whole nanoseconds, as in a leaky bucket. Up to 1,000,000 permits a
     * second, that adds less than 0.1% to the rate.
     */
    TOKEN_BUCKET,
    /**
     * Never allows more than the count in any period of the rate's length.
     *
     * <p>It is exact while its log is short: 64 entries for a key, or 4,096 for a limit with no key. Beyond that it
     * merges neighbouring entries. A permit then returns up to 1/32 of the period late (1/1,024 with no key), and never
     * early.
     */
    SLIDING_WINDOW,
    /**
     * Allows the count in each fixed window, and so up to twice the count across a window boundary.
     *
     * <p>The first window begins when the limit is created.
     */
    FIXED_WINDOW,
    /** Makes calls wait so that they leave evenly spaced. */
    LEAKY_BUCKET
}
