package dev.resilience.core.degradation;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Implemented by a site whose results may be wrapped in a type that the core does not know, such as an HTTP reply. */
public interface ResultWrappers {
    ResultWrappers NONE = new ResultWrappers() {};

    /**
     * A new wrapper around a copy of the content. An object that is no wrapper is returned as it is.
     *
     * @throws IllegalArgumentException if the object can be neither copied nor shared
     */
    default Object copyWrapper(Object result, Function<@Nullable Object, @Nullable Object> copyContent) {
        return result;
    }

    /** Whether the result may not stand in for later ones, and says nothing against the last good one, as with a 503. */
    default boolean isUnfitToKeep(Object result) {
        return false;
    }

    /** Whether the result stands for a business error, as a reply with the status 404 does. */
    default boolean isRejection(Object result) {
        return false;
    }
}
