package dev.resilience.core;

/**
 * The call was shed, to leave capacity for work that matters more.
 *
 * <p>A request with no priority is shed only while P0 or P1 work waits for the same resource, or did in the last
 * second. The wait for a server thread cannot be seen, so there any P0 or P1 call in the last 10 seconds counts. For
 * those threads, the request ranks as the highest priority that its route has reached, and a new route is admitted.
 *
 * <p>A request that has written to a database waits up to its deadline or the pool's own timeout, and a part of it is
 * shed only if a fallback answers. If a route only calls one feature that has no fallback, its requests can be shed
 * before their handler runs.
 */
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
