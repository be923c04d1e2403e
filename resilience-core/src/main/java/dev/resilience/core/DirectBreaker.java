package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/** A circuit breaker that is asked directly, for work that no lambda can wrap. All its calls share one circuit. */
public interface DirectBreaker {
    /** Leave to make one call, or null while the breaker is open. */
    @Nullable
    Attempt tryAcquire();

    /** Call exactly one of these methods, once. */
    interface Attempt {
        void succeeded();

        void failed(Throwable cause);

        /** The call says nothing about the dependency: it was never made, or was cancelled. */
        void abandoned();
    }
}
