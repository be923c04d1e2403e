package dev.resilience.core;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The named guards of one application. Under Spring Boot this is a bean, and holds the guards of the annotations and
 * application.yml. Elsewhere:
 *
 * <pre>{@code
 * Resilience resilience = Resilience.create();
 * resilience.define(Kind.RATE_LIMIT, "search", Map.of("rate", "100/s"));
 * resilience.define(Kind.TIMEOUT, "search", Map.of("duration", "200ms"));
 * List<Hit> hits = resilience.guard("search").call(() -> index.find(query));
 * }</pre>
 *
 * Settings have the names and the forms that they have in application.yml. All methods are safe for any thread.
 */
public interface Resilience extends AutoCloseable {
    static Resilience create() {
        return create(TimeSource.system());
    }

    /** Closing the result closes the time source. */
    static Resilience create(TimeSource time) {
        return Providers.INSTANCE.create(time);
    }

    /**
     * Adds a guard. A value may be text, a number, a {@code Duration}, an enum, a class or a collection of classes.
     *
     * @throws IllegalArgumentException with every mistake in the settings, or if the name is taken
     */
    void define(Kind kind, String name, Map<String, ?> settings);

    /**
     * The guards of every kind that have one of these names, in their fixed order. Keep the result: it is immutable.
     *
     * @throws IllegalArgumentException if no guard has one of the names
     */
    Guard guard(String... names);

    /** One rate limit, to ask directly. */
    Limiter limiter(String name);

    /** One circuit breaker, to ask directly. */
    DirectBreaker breaker(String name);

    /**
     * Changes a setting from the next call on, such as {@code rate-limits.search.rate} or {@code degradation.level}.
     * What was already used or counted carries over.
     *
     * @throws IllegalArgumentException if the change is invalid; the old value then holds
     */
    void change(String key, Object value);

    /** Drops a change, so that the setting is as it was defined. */
    void reset(String key);

    void addListener(Listener listener);

    /** Stops the time source's threads. */
    @Override
    void close();

    /** The engine behind this API, which is found through {@link java.util.ServiceLoader}. Applications do not use it. */
    interface Provider {
        /** Implements {@link Resilience#create(TimeSource)}. */
        Resilience create(TimeSource time);

        /** Implements {@link Deadline#current()}. */
        Optional<Deadline> currentDeadline();

        /** Implements {@link Degraded#features()}. */
        Set<String> degradedFeatures();
    }
}
