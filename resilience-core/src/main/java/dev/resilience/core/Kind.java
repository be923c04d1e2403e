package dev.resilience.core;

import dev.resilience.core.breaker.BreakerSettings;
import dev.resilience.core.bulkhead.BulkheadSettings;
import dev.resilience.core.degradation.FeatureSettings;
import dev.resilience.core.ratelimit.RateLimitSettings;
import dev.resilience.core.retry.RetrySettings;
import dev.resilience.core.settings.GuardSettings;
import dev.resilience.core.settings.Names;
import dev.resilience.core.timeout.TimeoutSettings;
import java.util.Optional;
import java.util.stream.Stream;

/** The kinds of guard, in the order in which they wrap a call, outermost first. */
public enum Kind {
    FEATURE("features", FeatureSettings.class),
    RETRY("retries", RetrySettings.class),
    RATE_LIMIT("rate-limits", RateLimitSettings.class),
    BULKHEAD("bulkheads", BulkheadSettings.class),
    CIRCUIT_BREAKER("circuit-breakers", BreakerSettings.class),
    TIMEOUT("timeouts", TimeoutSettings.class);

    private final String key;
    private final Class<? extends GuardSettings> settings;

    Kind(String key, Class<? extends GuardSettings> settings) {
        this.key = key;
        this.settings = settings;
    }

    /** The word for this kind in settings, meters and actuator paths, such as {@code rate-limits}. */
    public String key() {
        return key;
    }

    /** The record whose components are this kind's settings. */
    public Class<? extends GuardSettings> settings() {
        return settings;
    }

    /** Finds a kind by its key, without regard to dashes or case. */
    public static Optional<Kind> of(String key) {
        return Stream.of(values()).filter(kind -> Names.same(kind.key, key)).findFirst();
    }
}
