package dev.resilience.internal.cache;

import dev.resilience.core.spi.Call;
import org.jspecify.annotations.Nullable;

/**
 * Records whether a feature was degraded during a computation, such as one whose result is to be cached. It is
 * {@linkplain Call#attach attached} to a call, and so reaches the calls nested in that one on any thread.
 */
final class DegradationScope {
    private final Class<?> outermostClass;
    private final @Nullable DegradationScope outer;
    private volatile boolean degraded;

    /** {@code beanClass} is the class whose method does the computation. */
    DegradationScope(Class<?> beanClass, @Nullable Call around) {
        this.outer = around == null ? null : around.attached(DegradationScope.class);
        this.outermostClass = outer == null ? beanClass : outer.outermostClass;
    }

    /** Marks the scopes around that call. */
    static void markAround(@Nullable Call call) {
        DegradationScope scope = call == null ? null : call.attached(DegradationScope.class);
        if (scope != null) {
            scope.mark();
        }
    }

    /** Marks this scope and those around it. */
    void mark() {
        for (DegradationScope each = this; each != null; each = each.outer) {
            each.degraded = true;
        }
    }

    boolean isDegraded() {
        return degraded;
    }

    Class<?> outermostClass() {
        return outermostClass;
    }
}
