package dev.resilience.core;

/** A circuit breaker is keeping calls away from a failing dependency. */
public final class CircuitOpenException extends RefusedException {
    /**
     * Creates the refusal of the breaker with this name. A {@code retryAfterNanos} of 0 means that the time is unknown.
     */
    public CircuitOpenException(String guard, long retryAfterNanos) {
        super(guard, Reason.CIRCUIT_OPEN, retryAfterNanos);
    }

    @Override
    public String getMessage() {
        return "Circuit breaker \"" + guard() + "\" is open";
    }
}
