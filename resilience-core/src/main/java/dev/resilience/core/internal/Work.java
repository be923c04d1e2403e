package dev.resilience.core.internal;

import org.jspecify.annotations.Nullable;

/** The guarded code, or a fallback. It returns what the method does: a value, a future or a publisher. */
@FunctionalInterface
public interface Work {
    @Nullable
    Object run(Call call) throws Throwable;
}
