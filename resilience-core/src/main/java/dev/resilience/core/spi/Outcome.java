package dev.resilience.core.spi;

/** How a call, or one attempt of it, ended. */
public enum Outcome {
    SUCCESS,
    FAILURE,
    /** The right answer to a bad request. */
    BUSINESS,
    /** A guard declined, here or further in. */
    REFUSED,
    /** The caller stopped waiting. */
    CANCELLED,
    /** A {@link Error}, which passes through every guard. */
    FATAL
}
