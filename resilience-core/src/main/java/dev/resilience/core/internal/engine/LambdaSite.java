package dev.resilience.core.internal.engine;

import dev.resilience.core.Guard;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Work;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The call site of a lambda. Its key and cost come from its {@link Guard}, since it has no arguments. */
public final class LambdaSite implements CallSite {

    private final Host host;

    public LambdaSite(Host host) {
        this.host = host;
    }

    private static LambdaGuard guardOf(Call call) {
        return (LambdaGuard) Objects.requireNonNull(call.target());
    }

    @Override
    public Function<Call, @Nullable Object> key(String expression) {
        return call -> guardOf(call).key;
    }

    @Override
    public ToIntFunction<Call> cost(@Nullable String expression) {
        return call -> guardOf(call).cost;
    }

    /** A lambda's class identifies its place in the code, just as a method does. */
    @Override
    public Function<Call, @Nullable Object> staleKey(@Nullable String expression) {
        return call -> {
            Object key = guardOf(call).key;
            Object task = call.arguments()[0];
            return key == null || task == null ? null : new Object[] {task.getClass(), key};
        };
    }

    @Override
    @SuppressWarnings("unchecked") // LambdaGuard.newCall put it there.
    public Function<Call, @Nullable Work> fallback(@Nullable String name) {
        return call -> {
            var fallback = (Function<Throwable, ?>) call.arguments()[1];
            return fallback == null ? null : failed -> fallback.apply(Objects.requireNonNull(failed.cause()));
        };
    }

    @Override
    public Predicate<@Nullable Object> failWhen(String expression) {
        return host.failWhen(expression);
    }
}
