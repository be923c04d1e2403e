package dev.resilience.core;

/** How a rate limit counts. */
public enum Algorithm {
    /** Not set here. The settings decide, and their default is {@link #TOKEN_BUCKET}. */
    DEFAULT,
    /** Refills permits at a steady rate, and allows a burst. */
    TOKEN_BUCKET,
    /** Never allows more than the count in any period of the rate's length. */
    SLIDING_WINDOW,
    /** Allows the count in each fixed window, and so up to twice the count across a window boundary. */
    FIXED_WINDOW,
    /** Makes calls wait so that they leave evenly spaced. */
    LEAKY_BUCKET
}
