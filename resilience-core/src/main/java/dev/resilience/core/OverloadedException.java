package dev.resilience.core;

/** The call was shed, to leave capacity for work that matters more. */
public final class OverloadedException extends RefusedException {
    public OverloadedException(String guard, long retryAfterNanos) {
        super(guard, Reason.OVERLOADED, retryAfterNanos);
    }

    @Override
    public String getMessage() {
        return "\"" + guard() + "\" was shed because the service is overloaded";
    }
}
