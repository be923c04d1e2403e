package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/** A rate limit that is asked directly. It never waits for a permit, whatever {@code max-wait} says. A shared limit
 * blocks the caller for its round trip to Redis. */
public interface Limiter {
    default boolean tryAcquire() {
        return tryAcquire(null, 1);
    }

    /** Takes {@code cost} permits from the key's own allowance. Calls with no key share one. */
    boolean tryAcquire(@Nullable Object key, int cost);
}
