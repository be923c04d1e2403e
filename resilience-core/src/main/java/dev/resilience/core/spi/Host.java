package dev.resilience.core.spi;

import java.util.function.BooleanSupplier;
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

    /** How the application could come to know its users or tenants, as the start of a message's advice. */
    default String adviceOnCallers() {
        return "";
    }

    /** The user that this thread works for, unless anonymous. */
    default @Nullable String user() {
        return null;
    }

    /** Sorts an exception that the core cannot: BUSINESS, REFUSED, CANCELLED, or else FAILURE. */
    default Outcome classify(Throwable error) {
        return Outcome.FAILURE;
    }

    /** Whether a failure looks like the application's own answer to a request, such as "out of stock". */
    default boolean isApplicationAnswer(Throwable error) {
        return false;
    }

    /** Whether the error says that the caller has no right to the result, as HTTP's 401 and 403 do. */
    default boolean deniesAccess(Throwable error) {
        return false;
    }

    /** Whether this failure says that what was read before has been deleted, or may no longer be read. */
    default boolean showsWithdrawal(Throwable error) {
        return false;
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

    /** Is asked before a retry's first attempt. The answer tells whether the call's surroundings still allow another. */
    default BooleanSupplier repeatability(Call call, boolean idempotent, boolean suspendsTransaction) {
        boolean repeatable = !inTransaction();
        return () -> repeatable;
    }

    /** Hears that a feature gave way in this call: by a stale value, by a fallback, or by a refusal. */
    default void onDegraded(Call call) {}

    /** Where shared limits keep their state. Throws {@link IllegalArgumentException}, with what to add, if nowhere. */
    default SharedState sharedState() {
        throw new IllegalArgumentException("sharing needs the Spring Boot starter and Redis.");
    }

    /** Captures this thread's context. The result wraps a task so that it runs in that context elsewhere. */
    default UnaryOperator<Runnable> captureContext() {
        return UnaryOperator.identity();
    }
}
