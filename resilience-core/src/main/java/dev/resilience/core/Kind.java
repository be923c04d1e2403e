package dev.resilience.core;

import java.text.Normalizer;
import java.util.Optional;
import java.util.stream.Stream;

/** The kinds of guard, in the order in which they wrap a call, outermost first. */
public enum Kind {
    /** A feature, with its priority, switches, stale values and fallback. */
    FEATURE("features"),
    /** A retry, which runs a failed call again. */
    RETRY("retries"),
    /** A rate limit, which bounds how often calls run. */
    RATE_LIMIT("rate-limits"),
    /** A bulkhead, which bounds how many calls run at once. */
    BULKHEAD("bulkheads"),
    /** A circuit breaker, which stops calls to a failing dependency. */
    CIRCUIT_BREAKER("circuit-breakers"),
    /** A timeout, which bounds the time of each attempt. */
    TIMEOUT("timeouts");

    private final String key;

    Kind(String key) {
        this.key = key;
    }

    /** The name of this kind in settings, meters and actuator paths, such as {@code rate-limits}. */
    public String key() {
        return key;
    }

    /** Finds a kind by its key, without regard to dashes or case. */
    public static Optional<Kind> of(String key) {
        String bare = Normalizer.normalize(key, Normalizer.Form.NFKC).replaceAll("[-_\\s]", "");
        return Stream.of(values())
                .filter(kind -> kind.key.replace("-", "").equalsIgnoreCase(bare))
                .findFirst();
    }
}
