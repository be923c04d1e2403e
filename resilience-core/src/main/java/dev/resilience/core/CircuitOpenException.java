package dev.resilience.core;

/** A circuit breaker is keeping calls away from a failing dependency. */
public final class CircuitOpenException extends RefusedException {
    public CircuitOpenException(String guard, long retryAfterNanos) {
        super(guard, Reason.CIRCUIT_OPEN, retryAfterNanos);
    }

    @Override
    public String getMessage() {
        return "Circuit breaker \"" + guard() + "\" is open";
    }
}
