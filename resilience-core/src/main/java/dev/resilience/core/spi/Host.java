package dev.resilience.core.spi;

import dev.resilience.core.RefusedException;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What the surrounding framework knows about the current thread and about exceptions. An implementation must be
 * thread-safe. The defaults describe plain Java, with no users and no transactions.
 */
public interface Host {
    /** The host with all the defaults. */
    Host NONE = new Host() {};

    /** Whether the application has any way to tell its users apart. */
    default boolean knowsUsers() {
        return false;
    }

    /** Whether the application has any way to tell its tenants apart. */
    default boolean knowsTenants() {
        return false;
    }

    /** Advice for error messages on how to make users or tenants known. It is empty if there is none. */
    default String adviceOnCallers() {
        return "";
    }

    /** The user that this thread works for, or null if anonymous. */
    default @Nullable String user() {
        return null;
    }

    /**
     * What {@link Request#ip} gives for a client with this address.
     *
     * @throws IllegalArgumentException if the text is not a client's address
     */
    default String addressKey(String address) {
        return address;
    }

    /** Classifies an exception that the core does not know, as BUSINESS, REFUSED, CANCELLED or FAILURE. */
    default Outcome classify(Throwable error) {
        return Outcome.FAILURE;
    }

    /** Whether a result is a failure by default, such as a response with a 5xx status. */
    default boolean isFailedResult(Object result) {
        return false;
    }

    /**
     * The exception that a result carries in place of a value, or null. The result is then classified by that
     * exception.
     */
    default @Nullable Throwable exceptionIn(Object result) {
        return null;
    }

    /**
     * Compiles a lambda's {@code fail-when} expression.
     *
     * @throws IllegalArgumentException if it is invalid, or the host has no expression language
     */
    default Predicate<@Nullable Object> failWhen(String expression) {
        throw new IllegalArgumentException(
                "fail-when needs the Spring Boot starter. Add an OutcomeClassifier instead.");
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

    /** Whether this thread has an open transaction. */
    default boolean inTransaction() {
        return false;
    }

    /** Whether this thread's transaction can only roll back. */
    default boolean transactionDoomed() {
        return false;
    }

    /**
     * Called before a retry's first attempt. The result is asked after each failure whether the state around the call,
     * such as its transaction, still allows another attempt.
     */
    default BooleanSupplier repeatability(Call call, boolean idempotent, boolean suspendsTransaction) {
        boolean repeatable = !inTransaction();
        return () -> repeatable;
    }

    /** Called when a feature is degraded in this call: by a stale value, a fallback or a refusal. */
    default void onDegraded(Call call) {}

    /**
     * Called when a guard refuses this call, before any fallback, and not for the calls around it. It may run on any
     * thread, and must neither block nor throw.
     */
    default void onRefused(Call call, RefusedException refusal) {}

    /**
     * The store in which shared limits keep their state.
     *
     * @throws IllegalArgumentException if there is none. The message says what to add
     */
    default SharedState sharedState() {
        throw new IllegalArgumentException("sharing needs the Spring Boot starter and Redis.");
    }

    /** Captures this thread's context. The result wraps a task so that it runs in that context elsewhere. */
    default UnaryOperator<Runnable> captureContext() {
        return UnaryOperator.identity();
    }

    /** Whether this thread may wait. An event loop may not. */
    default boolean mayBlock() {
        return true;
    }

    /** Whether this exception is only a framework's wrapper around its cause. */
    default boolean isWrapper(Throwable error) {
        return false;
    }

    /** Whether this thread belongs to an executor whose queue is too long for its tasks to wait at a gate. */
    default boolean isBacklogged() {
        return false;
    }
}
