package dev.resilience.web;

import java.util.Map;

/**
 * Tells application code whether a request belongs to a canary of {@code resilience.http.canaries}. Inject it as a
 * bean. It is thread-safe. A filter runs too early to ask.
 */
public interface Canaries {
    /**
     * Whether the request that the current thread serves is in the canary. Outside a request the answer is false.
     *
     * @throws IllegalArgumentException if there is no canary of that name
     */
    boolean includes(String canary);

    /**
     * Whether a WebFlux request is in the canary.
     *
     * @param attributes the result of {@code exchange.getAttributes()}
     * @throws IllegalArgumentException if there is no canary of that name
     */
    boolean includes(String canary, Map<String, Object> attributes);
}
