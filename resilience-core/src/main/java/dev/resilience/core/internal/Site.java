package dev.resilience.core.internal;

import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The method or lambda that guards are applied to. It supplies what only it can, and rejects what cannot work on it. */
public interface Site {
    /** Compiles an expression over the arguments. */
    Function<Call, @Nullable Object> key(String expression);

    ToIntFunction<Call> cost(@Nullable String expression);

    /** Compiles what identifies a stale value, the site included. It gives null where none may be kept. */
    Function<Call, @Nullable Object> staleKey(@Nullable String expression);

    /** Whether the code runs apart from its caller's transaction, and so cannot touch it. */
    default boolean suspendsTransaction() {
        return false;
    }

    /** Compiles the choice of a fallback for a failed call. It gives null where none fits. */
    Function<Call, @Nullable Work> fallback(@Nullable String name);
}
