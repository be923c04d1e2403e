package dev.resilience.core;

import dev.resilience.core.internal.BlockingDriver;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.LambdaSite;
import dev.resilience.core.internal.StageDriver;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Named guards for a lambda. It is immutable: {@link #key} and {@link #cost} return a copy. */
public final class Guard {
    /** Work that may throw a checked exception, which reaches the caller as it is. */
    @FunctionalInterface
    public interface Task<T extends @Nullable Object, E extends Exception> {
        T run() throws E;
    }

    private final LambdaSite.Terms terms;

    /** For the library's own use: get a guard from {@link Resilience#guard}. */
    public Guard(LambdaSite.Terms terms) {
        this.terms = terms;
    }

    /** For the library's own use. */
    public LambdaSite.Terms terms() {
        return terms;
    }

    /**
     * Stands in for the arguments that a lambda lacks: it is the key of every guard whose {@code per} is an expression,
     * and it identifies a stale value. With no key, no stale value is kept.
     */
    public Guard key(@Nullable Object key) {
        return new Guard(new LambdaSite.Terms(terms.plan(), key, terms.cost()));
    }

    /** How many permits the call takes from each rate limit. */
    public Guard cost(int cost) {
        return new Guard(new LambdaSite.Terms(terms.plan(), terms.key(), cost));
    }

    public <T extends @Nullable Object, E extends Exception> T call(Task<T, E> task) throws E {
        return run(task, null);
    }

    /** The fallback serves as it does for a feature. If no feature is among the guards, it serves as for a P2 one. */
    public <T extends @Nullable Object, E extends Exception> T call(
            Task<T, E> task, Function<? super Throwable, ? extends T> fallback) throws E {
        return run(task, fallback);
    }

    public <T extends @Nullable Object> CompletableFuture<T> callAsync(Supplier<? extends CompletionStage<T>> task) {
        return StageDriver.run(terms.call(task, null), call -> task.get());
    }

    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Supplier<? extends CompletionStage<T>> task,
            Function<? super Throwable, ? extends CompletionStage<T>> fallback) {
        return StageDriver.run(terms.call(task, fallback), call -> task.get());
    }

    // The value is the task's or the fallback's, and only they throw checked exceptions.
    @SuppressWarnings({"unchecked", "NullAway"})
    private <T extends @Nullable Object, E extends Exception> T run(
            Task<T, E> task, @Nullable Function<? super Throwable, ?> fallback) throws E {
        Call call = terms.call(task, fallback);
        BlockingDriver.run(call, ignored -> task.run());
        Throwable error = call.error();
        if (error instanceof Exception exception) {
            throw (E) exception;
        }
        if (error != null) {
            throw error instanceof Error fatal ? fatal : new AssertionError(error);
        }
        return (T) call.value();
    }
}
