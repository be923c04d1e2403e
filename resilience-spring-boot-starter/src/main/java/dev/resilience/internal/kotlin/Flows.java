package dev.resilience.internal.kotlin;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.context.Publishers;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import kotlin.Unit;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.JobKt;
import kotlinx.coroutines.NonCancellable;
import kotlinx.coroutines.channels.BufferOverflow;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.future.FutureKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorContext;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Guards a {@code Flow} as a {@code Flux}. Each collection is one call. */
@SuppressWarnings({"unchecked", "NullAway"}) // A flow's elements pass through as they are, and may be null.
public final class Flows {
    /** Stands for a null element, which a {@code Flux} cannot have. */
    private static final Object NULL = new Object();

    private Flows() {}

    public static boolean isFlow(@Nullable Object value) {
        return value instanceof Flow;
    }

    /** Returns the guarded flow. The work returns a flow, and its substitutes a flow, a publisher or null. */
    public static Object guard(Supplier<Call> calls, Work work) {
        Flux<Object> guarded = guardFlux(
                calls,
                Coroutines.converting(
                        work,
                        value -> Flux.deferContextual(
                                context -> collect(withoutNulls(value), context.get(CallingCoroutine.class)))));
        return (Flow<Object>) (collector, continuation) -> collectorOf(guarded, CallingCoroutine.of(continuation))
                .collect((element, next) -> collector.emit(element == NULL ? null : element, next), continuation);
    }

    /**
     * With no buffer, the producer is never ahead of its collector. A collector that stops early waits for it to end.
     */
    private static Flow<Object> collectorOf(Flux<Object> guarded, CallingCoroutine caller) {
        AtomicBoolean ended = new AtomicBoolean();
        Flow<Object> elements = ReactiveFlowKt.asFlow(
                guarded.doOnTerminate(() -> ended.set(true)).contextWrite(caller::addTo));
        return FlowKt.onCompletion(
                FlowKt.buffer(elements, 0, BufferOverflow.SUSPEND),
                (collector, error, continuation) -> ended.get()
                        ? Unit.INSTANCE
                        : BuildersKt.<Unit>withContext(
                                NonCancellable.INSTANCE,
                                (scope, inner) -> FutureKt.await(caller.latestEnd(), inner),
                                continuation));
    }

    static Flux<Object> guardFlux(Supplier<Call> calls, Work work) {
        Work attempts = Coroutines.converting(work, flux -> toFlux(flux).onErrorMap(KotlinResults::forGuards));
        return ((Flux<Object>) Publishers.flux(calls, attempts)).onErrorMap(KotlinResults::forCaller);
    }

    private static @Nullable Object withoutNulls(@Nullable Object value) {
        return value instanceof Flow<?> flow
                ? (Flow<Object>) (collector, continuation) -> flow.collect(
                        (element, next) -> collector.emit(element == null ? NULL : element, next), continuation)
                : value;
    }

    /** Collects a flow in a new coroutine for each subscription. Any other value is converted as it is. */
    static Flux<Object> collect(@Nullable Object value, CallingCoroutine caller) {
        if (!(value instanceof Flow<?> flow)) {
            return toFlux(value);
        }
        return Flux.deferContextual(context -> {
            Flow<Object> tracked = (collector, continuation) -> {
                caller.track(JobKt.getJob(continuation.getContext()), context);
                return flow.collect(collector, continuation);
            };
            return ReactorFlowKt.asFlux(tracked, caller.contextFor(context));
        });
    }

    static Flux<Object> toFlux(@Nullable Object value) {
        return value instanceof Flow<?> flow
                ? ReactorFlowKt.asFlux((Flow<Object>) flow)
                : Flux.from(Coroutines.publisherOf(value));
    }

    /** Converts a fallback's result to the type that other advice expects from a function that returns a flow. */
    public static Object asReturned(@Nullable Object value) {
        return value instanceof Flow<?> ? value : ReactiveFlowKt.asFlow(toFlux(value));
    }

    /** Keeps a flow in its call where other advice, such as a transaction's, collects it in a coroutine of its own. */
    public static @Nullable Object keepInCall(@Nullable Object value) {
        return value instanceof Flow<?> flow
                ? (Flow<Object>)
                        (collector, continuation) -> FlowKt.flowOn(flow, new CallElement(continuation.getContext()))
                                .collect(collector, continuation)
                : value;
    }

    /** Like {@code Flux.contextWrite} for a flow, and keeps it in the call of the new context. */
    public static Object contextWrite(@Nullable Object value, UnaryOperator<Context> change) {
        Flow<?> flow = (Flow<?>) keepInCall(value);
        return (Flow<Object>) (collector, continuation) -> {
            Context changed = change.apply(CallElement.reactorContextOf(continuation.getContext()));
            return FlowKt.flowOn(flow, new ReactorContext(changed)).collect(collector, continuation);
        };
    }

    /** Gives the action the collector's Reactor context when a collection of the flow ends. */
    public static Object doFinally(@Nullable Object flow, Consumer<ContextView> action) {
        return FlowKt.onCompletion((Flow<?>) flow, (collector, error, continuation) -> {
            action.accept(CallElement.reactorContextOf(continuation.getContext()));
            return Unit.INSTANCE;
        });
    }
}
