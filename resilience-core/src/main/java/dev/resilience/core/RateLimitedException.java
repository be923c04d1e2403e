package dev.resilience.core;

/** A rate limit is used up. */
public final class RateLimitedException extends RefusedException {
    /**
     * Creates the refusal of the rate limit with this name. A {@code retryAfterNanos} of 0 means that waiting will not
     * help, because the call costs more than the limit ever allows at once.
     */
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
