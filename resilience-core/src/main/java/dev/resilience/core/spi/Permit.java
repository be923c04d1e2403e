package dev.resilience.core.spi;

/** A policy's permission for the call to proceed. The driver releases it exactly once, however the call ends. */
@FunctionalInterface
public non-sealed interface Permit extends Decision {
    /**
     * Called when the call holds its outcome. It usually returns {@link #DONE}. Returning a permit runs the inner
     * policies and the work again.
     */
    Decision release(Call call);

    /**
     * Whether a stream keeps this permit until it ends, and not only until its first element. If so, {@link #release}
     * must return {@link #DONE}.
     */
    default boolean spansStream() {
        return false;
    }

    /** Whether the call is let through only to test if a failing dependency has recovered. */
    default boolean isProbe() {
        return false;
    }
}
