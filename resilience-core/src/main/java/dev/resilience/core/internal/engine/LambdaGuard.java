package dev.resilience.core.internal.engine;

import dev.resilience.core.Guard;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Plan;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A plan for lambdas, with the key and the cost that a method's arguments would supply. It is the target of its calls.
 */
public final class LambdaGuard extends Guard {
    private final Plan plan;
    final @Nullable Object key;
    final int cost;

    public LambdaGuard(Plan plan) {
        this(plan, null, 1);
    }

    private LambdaGuard(Plan plan, @Nullable Object key, int cost) {
        this.plan = plan;
        this.key = key;
        this.cost = cost;
    }

    /** The task identifies stale values. It is null for a stream, which has none. */
    public Call newCall(@Nullable Object task, @Nullable Function<? super Throwable, ?> fallback) {
        return plan.newCall(this, new @Nullable Object[] {task, fallback});
    }

    @Override
    public Guard key(@Nullable Object newKey) {
        return new LambdaGuard(plan, newKey, cost);
    }

    @Override
    public Guard cost(int newCost) {
        return new LambdaGuard(plan, key, newCost);
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T call(Task<T, E> task) throws E {
        return run(task, null);
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T call(
            Task<T, E> task, Function<? super Throwable, ? extends T> fallback) throws E {
        return run(task, fallback);
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(Supplier<? extends CompletionStage<T>> task) {
        return newCall(task, null).runAsync(call -> task.get());
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Supplier<? extends CompletionStage<T>> task,
            Function<? super Throwable, ? extends CompletionStage<T>> fallback) {
        return newCall(task, fallback).runAsync(call -> task.get());
    }

    // The value is the task's or the fallback's, and only they throw checked exceptions.
    @SuppressWarnings({"unchecked", "NullAway"})
    private <T extends @Nullable Object, E extends Exception> T run(
            Task<T, E> task, @Nullable Function<? super Throwable, ?> fallback) throws E {
        Call call = newCall(task, fallback);
        call.run(ignored -> task.run());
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
