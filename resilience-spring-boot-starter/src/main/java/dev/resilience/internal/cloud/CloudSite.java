package dev.resilience.internal.cloud;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Work;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The call site of a Spring Cloud breaker. It has no arguments, and each call's target is its {@link CloudFallback}. */
record CloudSite(Host host) implements CallSite {
    private static @Nullable Work callersFallback(Call call) {
        return ((CloudFallback<?>) Objects.requireNonNull(call.target())).asWork();
    }

    /**
     * Lets the engine serve the caller's fallback, under the name of the first guard. A feature serves it without this.
     */
    static List<NamedGuard.Binding> withFallback(List<NamedGuard.Binding> guards) {
        return guards.stream().anyMatch(each -> each.guard().kind().is(Kind.FEATURE))
                ? guards
                : guards.stream()
                        .map(each -> new NamedGuard.Binding(
                                each.guard(),
                                each.settings(),
                                each.policies(),
                                CloudSite::callersFallback,
                                each.failWhen()))
                        .toList();
    }

    @Override
    public Function<Call, @Nullable Object> key(String expression) {
        throw new IllegalArgumentException("a Spring Cloud breaker has no arguments for \"" + expression
                + "\" to read. Use ip, user, tenant, route or header:<name>, or annotate the method.");
    }

    @Override
    public ToIntFunction<Call> cost(@Nullable String expression) {
        if (expression != null) {
            throw new IllegalArgumentException("a call of a Spring Cloud breaker costs one permit. Remove cost.");
        }
        return call -> 1;
    }

    @Override
    public Function<Call, @Nullable Object> staleKey(@Nullable String expression) {
        throw new IllegalArgumentException(
                "a Spring Cloud breaker has no arguments to keep a stale value by. Use @Degradable on the method.");
    }

    /**
     * A fallback that the settings name is a method of a bean, and applies only to the methods that share the guard.
     */
    @Override
    public Function<Call, @Nullable Work> fallback(@Nullable String name) {
        return CloudSite::callersFallback;
    }

    @Override
    public Predicate<@Nullable Object> failWhen(String expression) {
        return host.failWhen(expression);
    }
}
