package dev.resilience.core;

import java.util.Set;

/** Tells code which features were degraded in the HTTP request that this thread serves. */
public final class Degraded {
    private Degraded() {}

    /**
     * The names in the response's {@code Degraded} header so far. The set is unmodifiable, and empty outside a request.
     */
    public static Set<String> features() {
        return Providers.INSTANCE.degradedFeatures();
    }
}
