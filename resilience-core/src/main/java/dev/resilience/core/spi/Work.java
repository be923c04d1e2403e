package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/** The guarded code, or a fallback. It returns what the method does: a value, a future or a publisher. */
@FunctionalInterface
public interface Work {
    /** Runs one attempt of the call. The driver classifies whatever this throws. */
    @Nullable
    Object run(Call call) throws Throwable;

    /**
     * Returns the work that runs a substitute, such as a fallback or a stale value. By default it is the substitute.
     */
    default Work replaceWith(Work substitute) {
        return substitute;
    }
}
