package dev.resilience.core;

/** The call was shed, to leave capacity for work that matters more. */
public final class OverloadedException extends RefusedException {
    private final Priority priority;

    /**
     * Creates the refusal of the guard with this name. A {@code retryAfterNanos} of 0 means that the time is unknown.
     */
    public OverloadedException(String guard, Priority priority, long retryAfterNanos) {
        super(guard, Reason.OVERLOADED, retryAfterNanos);
        this.priority = priority;
    }

    /** The priority at which the call was shed. */
    public Priority priority() {
        return priority;
    }

    @Override
    public String getMessage() {
        return "\"" + guard() + "\" was shed because the service is overloaded";
    }
}
