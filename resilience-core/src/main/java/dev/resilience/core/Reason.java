package dev.resilience.core;

/** Why a guard ended a call, with its default HTTP status. */
public enum Reason {
    /** A rate limit is used up: 429. */
    RATE_LIMITED(429),
    /** The call was shed: 429. It is not 503, because Tomcat closes the connection after a 503. */
    OVERLOADED(429),
    /** A bulkhead is full: 429. */
    BULKHEAD_FULL(429),
    /** A circuit breaker is open: 503. */
    CIRCUIT_OPEN(503),
    /** A feature is switched off: 503. */
    FEATURE_OFF(503),
    /** The call ran out of time: 504. */
    DEADLINE_EXCEEDED(504);

    private final int status;

    Reason(int status) {
        this.status = status;
    }

    /** The default HTTP status. */
    public int status() {
        return status;
    }
}
