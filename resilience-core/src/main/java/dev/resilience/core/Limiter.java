package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * A rate limit that code calls directly. It is thread-safe, and never waits for a permit, whatever {@code max-wait}
 * says. A shared limit blocks the caller for its round trip to Redis.
 */
public interface Limiter {
    /** Takes one permit with no key, and returns whether the call may proceed. */
    default boolean tryAcquire() {
        return tryAcquire(null, 1);
    }

    /**
     * Takes {@code cost} permits from the key's own allowance, and returns whether the call may proceed. All calls with
     * a null key share one allowance.
     *
     * @throws IllegalArgumentException if the cost is negative
     */
    boolean tryAcquire(@Nullable Object key, int cost);
}
