package dev.resilience.internal.cache;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Plan;
import dev.resilience.internal.methods.GuardedMethods;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** One invocation of a cached method. It knows whether any feature was degraded during the invocation. */
final class Computation {
    /** What all computations of one application need. */
    record Services(Plan noGuards, GuardedMethods methods, DegradationTracker tracker, BeanDependencies dependencies) {
        static Services of(ConfigurableListableBeanFactory beans) {
            return new Services(
                    beans.getBean(Engine.class).plan(List.of(), List.of()),
                    beans.getBean(GuardedMethods.class),
                    beans.getBean(DegradationTracker.class),
                    new BeanDependencies(beans));
        }
    }

    private final Services services;
    private final Class<?> beanClass;
    private final Method method;
    private final DegradationScope scope;
    private final long start;

    Computation(Services services, Object target, Method method) {
        this.services = services;
        this.beanClass = target.getClass();
        this.method = method;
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

    /** Whether the result must stay out of the cache. A cached failure would answer each retry and each probe. */
    boolean withholds(@Nullable Object result) {
        return isDegraded() || services.methods.isFailure(beanClass, method, result);
    }

    /**
     * Degraded work that has lost its context counts as part of this computation if it ran at the same time, in a bean
     * that this one depends on. A false positive costs one more cache miss, whereas a wrong entry would stay for as
     * long as the cache keeps it.
     */
    private boolean isDegraded() {
        if (!scope.isDegraded()
                && services.dependencies.dependsOnAny(beanClass, services.tracker.sourcesSince(start))) {
            scope.mark();
        }
        return scope.isDegraded();
    }
}
