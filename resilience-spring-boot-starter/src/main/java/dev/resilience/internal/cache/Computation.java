package dev.resilience.internal.cache;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Plan;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** One invocation of a cached method. It knows whether any feature was degraded during the invocation. */
final class Computation {
    /** What all computations of one application need. */
    record Services(Plan noGuards, DegradationTracker tracker, BeanDependencies dependencies) {
        static Services of(Engine engine, DegradationTracker tracker, ConfigurableListableBeanFactory beans) {
            Plan noGuards = engine.plan(List.of(), List.of());
            return new Services(noGuards, tracker, new BeanDependencies(beans));
        }
    }

    private final Services services;
    private final Class<?> beanClass;
    private final DegradationScope scope;
    private final long start;

    /** The call of the cached method's own guards, if it has any. */
    private final @Nullable Call guarded;

    @SuppressWarnings("ReferenceEquality")
    Computation(Services services, Object target, @Nullable Object[] arguments) {
        Call around = CurrentCall.get();
        this.guarded = around != null && around.target() == target && Arrays.equals(around.arguments(), arguments)
                ? around
                : null;
        this.services = services;
        this.beanClass = target.getClass();
        this.scope = new DegradationScope(beanClass, around);
        this.start = services.tracker.position();
    }

    /** A call with no guards. It carries the scope to every thread that the current call is propagated to. */
    Call carrierInside(@Nullable Call outer) {
        Call carrier = services.noGuards.newCall(null);
        carrier.nestIn(outer);
        carrier.attach(scope);
        return carrier;
    }

    /** Runs a part of the computation on this thread. */
    <T extends @Nullable Object> T run(Supplier<T> part) {
        Call outer = CurrentCall.get();
        CurrentCall.set(carrierInside(outer));
        try {
            return part.get();
        } finally {
            CurrentCall.set(outer);
        }
    }

    /** If this computation is degraded, marks the computations that consume its result as degraded too. */
    void propagateTo(@Nullable Call consumer) {
        if (scope.isDegraded()) {
            DegradationScope.markAround(consumer);
        }
    }

    /** A failed result is not stored either. Each retry and each probe would get it from the cache. */
    boolean withholds(@Nullable Object result) {
        return isDegraded() || (guarded != null && guarded.isFailure(result));
    }

    /**
     * Degraded work that has lost its context counts as part of this computation if it ran at the same time, in a bean
     * that this one depends on. A false positive costs one more cache miss, whereas a wrong entry would stay for as
     * long as the cache keeps it.
     */
    boolean isDegraded() {
        if (!scope.isDegraded()
                && services.dependencies.dependsOnAny(beanClass, services.tracker.sourcesSince(start))) {
            scope.mark();
        }
        return scope.isDegraded();
    }
}
