package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/** The guarded code, or a fallback. It returns what the method does: a value, a future or a publisher. */
@FunctionalInterface
public interface Work {
    @Nullable
    Object run(Call call) throws Throwable;

    /** How a substitute for this work, such as a fallback or a stale value, is run. */
    default Work replaceWith(Work substitute) {
        return substitute;
    }
}
