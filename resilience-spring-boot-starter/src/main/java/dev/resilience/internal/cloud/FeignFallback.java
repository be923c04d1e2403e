package dev.resilience.internal.cloud;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.internal.methods.TargetFallbacks;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cloud.openfeign.FallbackFactory;

/** Serves a Feign client's fallback for an annotated method, outside that method's guards. */
final class FeignFallback implements TargetFallbacks.Fallback {
    private final FallbackFactory<?> factory;
    private final Method method;
    private final @Nullable String id;

    /** @param id the id of the method's breaker, or null if it is known only during a call */
    FeignFallback(FallbackFactory<?> factory, Method method, @Nullable String id) {
        this.factory = factory;
        this.method = method;
        this.id = id;
    }

    @Override
    public @Nullable Object run(Call failed) throws Throwable {
        deferredOf(failed).markServed();
        Object fallback = factory.create(Objects.requireNonNull(failed.cause()));
        return AopUtils.invokeJoinpointUsingReflection(fallback, method, failed.arguments());
    }

    private static DeferredFallback deferredOf(Call call) {
        return Objects.requireNonNull(call.attached(DeferredFallback.class));
    }

    @Override
    public NamedGuard.Binding moveOutside(NamedGuard.Binding first, boolean serves) {
        List<Policy.Placed> policies = new ArrayList<>(first.policies());
        policies.add(new Policy.Placed(Kind.FEATURE, -2, call -> begin(call, serves)));
        policies.add(new Policy.Placed(
                Policy.Placed.METER - 1, call -> deferredOf(call).beginAttempt()));
        return new NamedGuard.Binding(
                first.guard(), first.settings(), policies, serves ? call -> this : first.fallback(), first.failWhen());
    }

    /**
     * The engine serves the fallback for failures and refusals. For Feign's other exceptions, such as a 404, it is
     * served here.
     */
    private Permit begin(Call call, boolean serves) {
        DeferredFallback deferred = new DeferredFallback(id);
        call.attach(deferred);
        return ended -> serves && deferred.shouldServe(ended.error()) ? new Decision.Instead(this) : Decision.DONE;
    }
}
