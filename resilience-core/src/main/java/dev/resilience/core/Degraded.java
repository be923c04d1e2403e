package dev.resilience.core;

import java.util.Set;

/** Tells code which features gave way in the HTTP request that this thread serves. */
public final class Degraded {
    private Degraded() {}

    /** The names that the reply's {@code Degraded} header has so far. Outside a request there are none. */
    public static Set<String> features() {
        return Providers.INSTANCE.degradedFeatures();
    }
}
