package dev.resilience.internal.cache;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.kotlin.Flows;
import dev.resilience.internal.support.Libraries;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Signal;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Extends a computation to the {@code Mono}, {@code Flux} or {@code Flow} that its method returns. Other results are
 * unchanged.
 */
final class ReactiveComputations {
    private ReactiveComputations() {}

    /**
     * Makes the publisher work inside the computation, both on the subscribing thread and through Reactor's context.
     */
    static @Nullable Object subscribeInside(Computation computation, @Nullable Object result) {
        if (result instanceof Mono<?> mono) {
            return Mono.fromDirect(inside(computation, mono)).contextWrite(context -> with(computation, context));
        }
        if (result instanceof Flux<?> flux) {
            return Flux.from(inside(computation, flux)).contextWrite(context -> with(computation, context));
        }
        return Libraries.HAS_COROUTINES ? Flows.contextWrite(result, context -> with(computation, context)) : result;
    }

    private static <T> Publisher<T> inside(Computation computation, Publisher<T> source) {
        return subscriber -> computation.<@Nullable Void>run(() -> {
            source.subscribe(subscriber);
            return null;
        });
    }

    private static Context with(Computation computation, Context context) {
        Call carrier = computation.carrierInside(callOf(context));
        return context.put(Call.class, carrier.fork());
    }

    /** The subscriber may be part of another computation, which may have started only after the method returned. */
    static @Nullable Object propagateToSubscriber(Computation computation, @Nullable Object result) {
        if (result instanceof Mono<?> mono) {
            return Mono.deferContextual(context -> mono.doOnEach(propagate(computation, callOf(context))));
        }
        if (result instanceof Flux<?> flux) {
            return Flux.deferContextual(context -> flux.doOnEach(propagate(computation, callOf(context))));
        }
        return Libraries.HAS_COROUTINES
                ? Flows.doFinally(result, context -> computation.propagateTo(callOf(context)))
                : result;
    }

    private static Consumer<Signal<?>> propagate(Computation computation, @Nullable Call subscriber) {
        return signal -> computation.propagateTo(subscriber);
    }

    private static @Nullable Call callOf(ContextView context) {
        return context.getOrDefault(Call.class, CurrentCall.get());
    }
}
