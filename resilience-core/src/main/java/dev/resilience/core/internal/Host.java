package dev.resilience.core.internal;

import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What the surrounding framework knows about the current thread and about exceptions. */
public interface Host {
    Host NONE = new Host() {};

    /** Whether the application has any way to tell its users apart. */
    default boolean knowsUsers() {
        return false;
    }

    default boolean knowsTenants() {
        return false;
    }

    /** The user that this thread works for, unless anonymous. */
    default @Nullable String user() {
        return null;
    }

    /** Sorts an exception that the core cannot: BUSINESS, REFUSED, or else FAILURE. */
    default Outcome classify(Throwable error) {
        return Outcome.FAILURE;
    }

    /** How long the dependency behind this failure asked callers to wait, or 0. */
    default long retryAfterNanos(Throwable error) {
        return 0;
    }

    default boolean inTransaction() {
        return false;
    }

    /** Whether this thread's transaction can only roll back. */
    default boolean transactionDoomed() {
        return false;
    }

    /** Captures this thread's context. The result wraps a task so that it runs in that context elsewhere. */
    default UnaryOperator<Runnable> captureContext() {
        return UnaryOperator.identity();
    }
}
