package dev.resilience.core;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Named guards for a lambda, from {@link Resilience#guard}. It is immutable and thread-safe: {@link #key} and
 * {@link #cost} return a copy.
 */
public abstract class Guard {
    /** Work that may throw a checked exception, which reaches the caller as it is. */
    @FunctionalInterface
    public interface Task<T extends @Nullable Object, E extends Exception> {
        /** Does the work. Under a retry it may be called more than once. */
        T run() throws E;
    }

    /** For the engine. Applications do not extend this class. */
    protected Guard() {}

    /**
     * Returns a copy with this key, which replaces the arguments that a lambda lacks. It is the key of every guard
     * whose {@code per} is an expression, and it identifies a stale value. With a null key, which is the default, no
     * stale value is kept.
     */
    public abstract Guard key(@Nullable Object key);

    /**
     * Returns a copy whose calls take this many permits from each rate limit. The default is 1, and 0 is free. With a
     * negative cost, a call to a rate limit fails with {@link IllegalArgumentException}.
     */
    public abstract Guard cost(int cost);

    /**
     * Runs the task, and blocks during any wait for a permit or a retry.
     *
     * @throws RefusedException if a guard refuses the call
     * @throws DeadlineExceededException if the call runs out of time
     */
    public abstract <T extends @Nullable Object, E extends Exception> T call(Task<T, E> task) throws E;

    /**
     * As {@link #call(Task)}, with a fallback for a failure or a refusal. The fallback receives the exception, and
     * applies under the same rules as a feature's. If none of the guards is a feature, the rules for P2 apply.
     */
    public abstract <T extends @Nullable Object, E extends Exception> T call(
            Task<T, E> task, Function<? super Throwable, ? extends T> fallback) throws E;

    /** Runs the task without blocking. A refusal or a timeout fails the future, and nothing is thrown. */
    public abstract <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Supplier<? extends CompletionStage<T>> task);

    /** As {@link #callAsync(Supplier)}, with a fallback as in {@link #call(Task, Function)}. */
    public abstract <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Supplier<? extends CompletionStage<T>> task,
            Function<? super Throwable, ? extends CompletionStage<T>> fallback);
}
