package dev.resilience.load;

/** How a visit ended. */
public enum Outcome {
    /** A 2xx reply, in time. */
    SERVED,
    /** A 2xx reply in time, with a {@code Degraded} header. */
    DEGRADED,
    /** 429 or 503, in time. */
    REFUSED,
    /** Any other status, or a broken connection. */
    FAILED,
    /** The visit's timeout passed. */
    LATE,
    /** The generator had no free connection, which is not the server's fault. */
    UNSENT
}
