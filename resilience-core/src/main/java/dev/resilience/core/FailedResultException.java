package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * Stands for a result that counts as a failure, where a fallback or a listener expects an exception. It is never thrown:
 * with no fallback, the caller gets the result itself. It has no stack trace, and its message names only the result's type.
 */
public final class FailedResultException extends RuntimeException {
    private final transient @Nullable Object result;

    /** Creates the exception for this result. */
    public FailedResultException(@Nullable Object result) {
        super(null, null, false, false);
        this.result = result;
    }

    /** What the method returned. If that is {@link AutoCloseable}, it is closed before a retry or a fallback runs. */
    public @Nullable Object result() {
        return result;
    }

    @Override
    public String getMessage() {
        return "The result counts as a failure: "
                + (result == null ? "null" : result.getClass().getName());
    }
}
