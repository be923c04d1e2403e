package dev.resilience.internal.cache;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.kotlin.Flows;
import dev.resilience.internal.support.Libraries;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Signal;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Extends a computation to the lazy result that its method returns. That is any reactive type whose values Spring
 * caches, such as a {@code Mono}, a {@code Flow} or RxJava's {@code Single}. Other results are unchanged.
 */
final class ReactiveComputations {
    private ReactiveComputations() {}

    /**
     * Makes the publisher work inside the computation, both on the subscribing thread and through Reactor's context.
     */
    static @Nullable Object subscribeInside(Computation computation, @Nullable Object result) {
        UnaryOperator<Context> enter = context -> with(computation, context);
        if (Libraries.HAS_COROUTINES && Flows.isFlow(result)) {
            return Flows.contextWrite(result, enter);
        }
        return transform(
                result, source -> Flux.from(inside(computation, source)).contextWrite(enter));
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
        if (Libraries.HAS_COROUTINES && Flows.isFlow(result)) {
            return Flows.doFinally(result, context -> computation.propagateTo(callOf(context)));
        }
        return transform(
                result,
                source -> Flux.deferContextual(
                        context -> Flux.from(source).doOnEach(propagate(computation, callOf(context)))));
    }

    private static @Nullable Object transform(@Nullable Object result, UnaryOperator<Publisher<Object>> operator) {
        ReactiveAdapter adapter = result == null
                ? null
                : ReactiveAdapterRegistry.getSharedInstance().getAdapter(result.getClass());
        if (adapter == null || !adapter.getDescriptor().isDeferred()) {
            return result;
        }
        Publisher<Object> transformed = operator.apply(adapter.toPublisher(result));
        // Spring's adapter would cancel a Mono after its value, and so hide its completion.
        return result instanceof Mono ? Mono.fromDirect(transformed) : adapter.fromPublisher(transformed);
    }

    private static Consumer<Signal<?>> propagate(Computation computation, @Nullable Call subscriber) {
        return signal -> computation.propagateTo(subscriber);
    }

    private static @Nullable Call callOf(ContextView context) {
        return context.getOrDefault(Call.class, CurrentCall.get());
    }
}
