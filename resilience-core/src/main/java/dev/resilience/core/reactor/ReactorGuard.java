package dev.resilience.core.reactor;

import dev.resilience.core.Guard;
import dev.resilience.core.internal.engine.LambdaGuard;
import dev.resilience.core.spi.ReactiveDriver;
import java.util.function.Function;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Applies a {@link Guard} to a {@code Mono} or {@code Flux}. Each subscription is one call, and nothing runs before it.
 * A refusal or a timeout arrives as an error signal. The guard must come from {@code Resilience.guard}.
 */
@SuppressWarnings("unchecked") // The elements are the task's own, or its fallback's.
public final class ReactorGuard {
    private ReactorGuard() {}

    /** Guards a {@code Mono}. The task is called once for each attempt. */
    public static <T> Mono<T> mono(Guard guard, Supplier<? extends Mono<T>> task) {
        return (Mono<T>) ReactiveDriver.INSTANCE.mono(
                () -> ((LambdaGuard) guard).newCall(task, null), call -> task.get(), ReactiveDriver.NO_USER);
    }

    /** As {@link #mono(Guard, Supplier)}, with a fallback as in {@link Guard#call(Guard.Task, Function)}. */
    public static <T> Mono<T> mono(
            Guard guard, Supplier<? extends Mono<T>> task, Function<? super Throwable, ? extends Mono<T>> fallback) {
        return (Mono<T>) ReactiveDriver.INSTANCE.mono(
                () -> ((LambdaGuard) guard).newCall(task, fallback), call -> task.get(), ReactiveDriver.NO_USER);
    }

    /**
     * Guards a {@code Flux}. Timeouts, retries and fallbacks apply only until the first element. No stale value is
     * kept.
     */
    public static <T> Flux<T> flux(Guard guard, Supplier<? extends Publisher<T>> task) {
        return (Flux<T>) ReactiveDriver.INSTANCE.flux(
                () -> ((LambdaGuard) guard).newCall(null, null), call -> task.get(), ReactiveDriver.NO_USER);
    }

    /** As {@link #flux(Guard, Supplier)}, with a fallback as in {@link Guard#call(Guard.Task, Function)}. */
    public static <T> Flux<T> flux(
            Guard guard,
            Supplier<? extends Publisher<T>> task,
            Function<? super Throwable, ? extends Publisher<T>> fallback) {
        return (Flux<T>) ReactiveDriver.INSTANCE.flux(
                () -> ((LambdaGuard) guard).newCall(null, fallback), call -> task.get(), ReactiveDriver.NO_USER);
    }
}
