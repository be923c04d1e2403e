package dev.resilience.core.internal;

import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** A lambda as a site. What a method's arguments would supply comes from its {@link Guard}. */
public final class LambdaSite implements Site {
    /** What a guard says about the calls made through it. */
    public record Terms(Plan plan, @Nullable Object key, int cost) {
        /** The task identifies stale values. It is null for a stream, which has none. */
        public Call call(@Nullable Object task, @Nullable Function<? super Throwable, ?> fallback) {
            return new Call(plan, this, new @Nullable Object[] {task, fallback});
        }
    }

    private static Terms terms(Call call) {
        return (Terms) Objects.requireNonNull(call.target());
    }

    @Override
    public Function<Call, @Nullable Object> key(String expression) {
        return call -> terms(call).key;
    }

    @Override
    public ToIntFunction<Call> cost(@Nullable String expression) {
        return call -> terms(call).cost;
    }

    /** A lambda's class stands for its place in the code, as a method does. */
    @Override
    public Function<Call, @Nullable Object> staleKey(@Nullable String expression) {
        return call -> {
            Object key = terms(call).key;
            Object task = call.arguments()[0];
            return key == null || task == null ? null : new Object[] {task.getClass(), key};
        };
    }

    @Override
    @SuppressWarnings("unchecked") // Terms.call put it there.
    public Function<Call, @Nullable Work> fallback(@Nullable String name) {
        return call -> {
            var fallback = (Function<Throwable, ?>) call.arguments()[1];
            return fallback == null ? null : failed -> fallback.apply(Objects.requireNonNull(failed.cause()));
        };
    }
}
