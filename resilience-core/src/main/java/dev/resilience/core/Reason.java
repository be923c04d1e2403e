package dev.resilience.core;

/** Why a guard ended a call, with the HTTP status that says so by default. */
public enum Reason {
    RATE_LIMITED(429),
    /** 429 rather than 503, because Tomcat closes the connection after a 503. */
    OVERLOADED(429),
    BULKHEAD_FULL(429),
    CIRCUIT_OPEN(503),
    FEATURE_OFF(503),
    DEADLINE_EXCEEDED(504);

    private final int status;

    Reason(int status) {
        this.status = status;
    }

    public int status() {
        return status;
    }
}
