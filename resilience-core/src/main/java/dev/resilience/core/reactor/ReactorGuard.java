package dev.resilience.core.reactor;

import dev.resilience.core.Guard;
import dev.resilience.core.internal.engine.LambdaGuard;
import dev.resilience.core.internal.reactor.ReactorDriver;
import java.util.function.Function;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Applies a {@link Guard} to a {@code Mono} or {@code Flux}. Each subscription is one call. */
@SuppressWarnings("unchecked") // The elements are the task's own, or its fallback's.
public final class ReactorGuard {
    private ReactorGuard() {}

    public static <T> Mono<T> mono(Guard guard, Supplier<? extends Mono<T>> task) {
        return (Mono<T>)
                ReactorDriver.mono(() -> ((LambdaGuard) guard).newCall(task, null), call -> task.get(), Mono.empty());
    }

    public static <T> Mono<T> mono(
            Guard guard, Supplier<? extends Mono<T>> task, Function<? super Throwable, ? extends Mono<T>> fallback) {
        return (Mono<T>) ReactorDriver.mono(
                () -> ((LambdaGuard) guard).newCall(task, fallback), call -> task.get(), Mono.empty());
    }

    /** Timeout, retry and fallback hold until the first element. No stale value is kept. */
    public static <T> Flux<T> flux(Guard guard, Supplier<? extends Publisher<T>> task) {
        return (Flux<T>)
                ReactorDriver.flux(() -> ((LambdaGuard) guard).newCall(null, null), call -> task.get(), Mono.empty());
    }

    public static <T> Flux<T> flux(
            Guard guard,
            Supplier<? extends Publisher<T>> task,
            Function<? super Throwable, ? extends Publisher<T>> fallback) {
        return (Flux<T>) ReactorDriver.flux(
                () -> ((LambdaGuard) guard).newCall(null, fallback), call -> task.get(), Mono.empty());
    }
}
