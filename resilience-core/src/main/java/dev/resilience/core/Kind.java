package dev.resilience.core;

import java.text.Normalizer;
import java.util.Optional;
import java.util.stream.Stream;

/** The kinds of guard, in the order in which they wrap a call, outermost first. */
public enum Kind {
    FEATURE("features"),
    RETRY("retries"),
    RATE_LIMIT("rate-limits"),
    BULKHEAD("bulkheads"),
    CIRCUIT_BREAKER("circuit-breakers"),
    TIMEOUT("timeouts");

    private final String key;

    Kind(String key) {
        this.key = key;
    }

    /** The word for this kind in settings, meters and actuator paths, such as {@code rate-limits}. */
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
