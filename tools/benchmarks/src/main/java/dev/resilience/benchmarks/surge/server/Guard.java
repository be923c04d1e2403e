package dev.resilience.benchmarks.surge.server;

import java.util.Locale;

/** What protects the server. {@link Peer} has the set-up of each of the other libraries. */
public enum Guard {
    STARTER("This starter", "default settings"),
    NONE("No guard", ""),
    RESILIENCE4J_USUAL("Resilience4j", "one bulkhead near capacity"),
    RESILIENCE4J("Resilience4j, tuned", "bulkheads sized to this load"),
    SENTINEL_USUAL("Sentinel", "a system rule on threads"),
    SENTINEL("Sentinel, tuned", "rules sized to this pool"),
    NETFLIX_USUAL("Netflix concurrency-limits", "Gradient2, partitioned by hand"),
    NETFLIX("Netflix, tuned", "a fixed limit sized to this pool");

    private final String library;
    private final String setUp;

    Guard(String library, String setUp) {
        this.library = library;
        this.setUp = setUp;
    }

    public String library() {
        return library;
    }

    public String setUp() {
        return setUp;
    }

    /** Its name on the command line and in the results. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
