package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * Stands for a result that counts as a failure, where a fallback or a listener expects an exception. It is never
 * thrown: with no fallback, the caller gets the result itself. It has no stack trace, and its message names only the
 * result's type.
 *
 * <p>A result fails by a method's {@code failWhen}, by an {@link OutcomeClassifier}, or as a {@code ResponseEntity} or
 * {@code ProblemDetail} with a 5xx status. The elements of a {@code Flux} are not tested. A {@code failWhen} expression
 * that throws is logged and has no effect.
 *
 * <p>A failed result is never kept as a stale value. The method's own {@code @Cacheable}, {@code @CachePut} or
 * {@code @CacheResult} does not store it either, unless the method is a Kotlin {@code suspend} function. Its
 * transaction commits, because the method returned normally.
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
