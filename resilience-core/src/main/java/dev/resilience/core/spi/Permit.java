package dev.resilience.core.spi;

/** Leave to go on in. The driver releases it exactly once, however the call ends. */
@FunctionalInterface
public non-sealed interface Permit extends Decision {
    /** Hears the outcome. The answer is usually {@link #DONE}; another permit means "again". */
    Decision release(Call call);

    /** Whether a stream keeps this permit to its end, and not only to its first element. It then answers DONE. */
    default boolean spansStream() {
        return false;
    }

    /** Whether the call is let through only to test if a failing dependency has recovered. */
    default boolean isProbe() {
        return false;
    }
}
