package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * A circuit breaker that code calls directly, for work that no lambda can wrap. All its calls share one circuit. It is
 * thread-safe.
 */
public interface DirectBreaker {
    /** Returns permission to make one call, or null if the breaker refuses it. This never blocks. */
    @Nullable
    Attempt tryAcquire();

    /** One permitted call. Report its result by calling exactly one of these methods, once, from any thread. */
    interface Attempt {
        /** Reports that the call succeeded. */
        void succeeded();

        /** Reports that the call failed. It counts as a failure, whatever the exception is. */
        void failed(Throwable cause);

        /** Reports that the call says nothing about the dependency: it was never made, or was cancelled. */
        void abandoned();
    }
}
