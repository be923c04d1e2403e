package dev.resilience.core;

/** How a rate limit counts. */
public enum Algorithm {
    /** Not stated here: the settings decide, and otherwise it is {@link #TOKEN_BUCKET}. */
    DEFAULT,
    /** Refills steadily and allows a burst. */
    TOKEN_BUCKET,
    /** Never more than the count in any window. */
    SLIDING_WINDOW,
    /** The count in each window, so up to twice the count across a boundary. */
    FIXED_WINDOW,
    /** Makes calls wait so that they leave evenly spaced. */
    LEAKY_BUCKET
}
