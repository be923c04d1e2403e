package dev.resilience.internal.cache;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Plan;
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

    Computation(Services services, Class<?> beanClass) {
        this.services = services;
        this.beanClass = beanClass;
        this.scope = new DegradationScope(beanClass, CurrentCall.get());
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
