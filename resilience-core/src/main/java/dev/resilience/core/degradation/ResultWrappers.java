package dev.resilience.core.degradation;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Implemented by a site whose results may be wrapped in a type that the core does not know, such as an HTTP reply. */
public interface ResultWrappers {
    ResultWrappers NONE = new ResultWrappers() {};

    /** A new wrapper around a copy of the content. An object that is no wrapper is returned as it is. */
    default Object copyWrapper(Object result, Function<@Nullable Object, @Nullable Object> copyContent) {
        return result;
    }

    /** Whether the result stands for a business error, as a reply with the status 404 does. */
    default boolean isRejection(Object result) {
        return false;
    }
}
