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
 * Settings have the names and the forms that they have in application.yml. All methods are thread-safe.
 */
public interface Resilience extends AutoCloseable {
    /** Creates an instance with no guards, on the system clock. Close it to stop its threads. */
    static Resilience create() {
        return create(TimeSource.system());
    }

    /** Creates an instance with no guards, on the given clock. Closing the instance closes the clock. */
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

    /**
     * The rate limit with this name, for direct use.
     *
     * @throws IllegalArgumentException if there is none
     */
    Limiter limiter(String name);

    /**
     * The circuit breaker with this name, for direct use.
     *
     * @throws IllegalArgumentException if there is none
     */
    DirectBreaker breaker(String name);

    /**
     * Changes a setting from the next call on, such as {@code rate-limits.search.rate} or {@code degradation.level}.
     * What was already used or counted carries over.
     *
     * @throws IllegalArgumentException if the change is invalid; the old value then stays in force
     */
    void change(String key, Object value);

    /**
     * Removes the run-time change of a setting, so that it has the value that it was defined with.
     *
     * @throws IllegalArgumentException if the setting is unknown or fixed, or the resulting settings are invalid
     */
    void reset(String key);

    /** Adds a listener for all later events. It cannot be removed. */
    void addListener(Listener listener);

    /** Adds a classifier for all later calls, after those that exist. It cannot be removed. */
    void addClassifier(OutcomeClassifier classifier);

    /** Stops the threads of the guards and the time source, and frees the stale values. Running calls still finish. */
    @Override
    void close();

    /**
     * The engine behind this API, which is found through {@link java.util.ServiceLoader}. Applications do not use it.
     */
    interface Provider {
        /** Implements {@link Resilience#create(TimeSource)}. */
        Resilience create(TimeSource time);

        /** Implements {@link Deadline#current()}. */
        Optional<Deadline> currentDeadline();

        /** Implements {@link Degraded#features()}. */
        Set<String> degradedFeatures();
    }
}
