package dev.resilience.core;

/** A rate limit is used up. */
public final class RateLimitedException extends RefusedException {
    /** A {@code retryAfterNanos} of 0 says that waiting will not help: the call costs more than the limit holds. */
    public RateLimitedException(String guard, long retryAfterNanos) {
        super(guard, Reason.RATE_LIMITED, retryAfterNanos);
    }

    @Override
    public String getMessage() {
        return retryAfter().isPresent()
                ? "Rate limit \"" + guard() + "\" is used up"
                : "The call costs more than rate limit \"" + guard() + "\" ever allows at once";
    }
}
