package dev.resilience.internal.http;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Work;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The call site of an HTTP request. It has no arguments, costs one permit and keeps no stale value. */
public class RequestSite implements CallSite {
    @Override
    public Function<Call, @Nullable Object> key(String expression) {
        throw new IllegalArgumentException("a request has no arguments for \"" + expression
                + "\" to read. Use ip, user, tenant, route or header:<name>.");
    }

    @Override
    public ToIntFunction<Call> cost(@Nullable String expression) {
        if (expression != null) {
            throw new IllegalArgumentException("a request always costs one permit. Remove cost.");
        }
        return call -> 1;
    }

    @Override
    public Function<Call, @Nullable Object> staleKey(@Nullable String expression) {
        throw new IllegalArgumentException("a reply is not kept as a stale value. Remove stale.");
    }

    @Override
    public Function<Call, @Nullable Work> fallback(@Nullable String name) {
        return call -> null;
    }
}
