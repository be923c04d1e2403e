package dev.resilience.core;

import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Request;
import java.util.Set;

/** Tells code which features gave way in the HTTP request that this thread serves. */
public final class Degraded {
    private Degraded() {}

    /** The names that the reply's {@code Degraded} header has so far. Outside a request there are none. */
    public static Set<String> features() {
        Call call = Ambient.call();
        Request request = call == null ? Ambient.request() : call.request();
        return request == null ? Set.of() : request.degraded();
    }
}
