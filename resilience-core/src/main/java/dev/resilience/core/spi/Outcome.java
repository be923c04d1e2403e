package dev.resilience.core.spi;

/** How a call, or one attempt of it, ended. */
public enum Outcome {
    /** The call returned a result. */
    SUCCESS,
    /** The call failed. Breakers count this, and retries may repeat it. */
    FAILURE,
    /** A business error: the correct answer to a bad request. It is never retried or counted as a failure. */
    BUSINESS,
    /** A guard refused this call or a nested one. */
    REFUSED,
    /** The caller stopped waiting. */
    CANCELLED,
    /** An {@link Error}, which passes through every guard. */
    FATAL
}
