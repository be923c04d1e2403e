package dev.resilience.internal.cache;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Plan;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** One invocation of a cached method, which knows whether a feature gave way in it. */
final class Computation {
    /** What all computations of one application need. */
    record Environment(Plan noGuards, DegradationTracker tracker, BeanDependencies dependencies) {
        static Environment of(Engine engine, DegradationTracker tracker, ConfigurableListableBeanFactory beans) {
            Plan noGuards = engine.plan(List.of(), List.of());
            return new Environment(noGuards, tracker, new BeanDependencies(beans));
        }
    }

    private final Environment environment;
    private final Class<?> owner;
    private final DegradationScope scope;
    private final long start;

    Computation(Environment environment, Class<?> owner) {
        this.environment = environment;
        this.owner = owner;
        this.scope = new DegradationScope(owner, CurrentCall.get());
        this.start = environment.tracker.position();
    }

    /** A call with no guards, which carries the scope wherever guarded calls take their context. */
    Call carrierInside(@Nullable Call outer) {
        Call carrier = environment.noGuards.newCall(null);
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

    /** Has whoever uses the result so far share its mark. */
    void passOnTo(@Nullable Call consumer) {
        if (scope.isDegraded()) {
            DegradationScope.markAround(consumer);
        }
    }

    /**
     * Work that has lost its context may have been done for this computation if it ran meanwhile, in a bean that this
     * one depends on. The doubt costs one more cache miss, where a wrong entry would last as long as the cache keeps it.
     */
    boolean isDegraded() {
        if (!scope.isDegraded()
                && environment.dependencies.includeAny(owner, environment.tracker.sourcesSince(start))) {
            scope.mark();
        }
        return scope.isDegraded();
    }
}
