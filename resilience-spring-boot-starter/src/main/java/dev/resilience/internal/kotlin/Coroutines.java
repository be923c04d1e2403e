package dev.resilience.internal.kotlin;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Work;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import kotlin.ResultKt;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Adapts coroutines to an advice chain, in which Spring passes a suspending function's result as a publisher. */
public final class Coroutines {
    /**
     * Takes the place of a continuation that we resume ourselves. It has no job, so a cancellation cannot resume it.
     */
    private static final Continuation<Object> UNUSED = new Continuation<>() {
        @Override
        public CoroutineContext getContext() {
            return EmptyCoroutineContext.INSTANCE;
        }

        @Override
        public void resumeWith(Object result) {
            throw new IllegalStateException("The proxy of a guarded suspend function did not return at once.");
        }
    };

    /** Code that is given a continuation. */
    @FunctionalInterface
    public interface Suspending {
        @Nullable
        Object run(Object continuation) throws Throwable;
    }

    private Coroutines() {}

    /** Throws even a checked exception unwrapped, as Kotlin code expects. */
    static @Nullable Object runUnchecked(Suspending code, Object continuation) {
        try {
            return code.run(continuation);
        } catch (Throwable thrown) {
            ResultKt.throwOnFailure(ResultKt.createFailure(thrown));
            return null;
        }
    }

    /**
     * As the outermost advice, waits for the result in place of Spring's proxy. The proxy would let a cancelled caller
     * resume while the function still runs. And Spring 6 returns a ready value class in its box, which the caller then
     * misreads. A caller that is resumed always expects the box.
     */
    public static Object await(MethodInvocation invocation) throws Throwable {
        @Nullable Object[] original = invocation.getArguments();
        int last = original.length - 1;
        CallingCoroutine caller = CallingCoroutine.of(original[last]);
        @Nullable Object[] arguments = original.clone();
        arguments[last] = caller;
        Object result =
                ((ProxyMethodInvocation) invocation).invocableClone(arguments).proceed();
        original[last] = UNUSED;
        caller.await(result instanceof Mono<?> mono ? mono : Mono.justOrEmpty(result));
        return IntrinsicsKt.getCOROUTINE_SUSPENDED();
    }

    /**
     * Makes the call in a suspending function's Reactor context the current call on each thread that runs the function.
     * The coroutine of a guarded function does this already.
     */
    public static MethodInvocation keepInCall(MethodInvocation invocation) {
        @Nullable Object[] arguments = invocation.getArguments().clone();
        int last = arguments.length - 1;
        if (!(arguments[last] instanceof Continuation<?> caller) || caller instanceof CallingCoroutine) {
            return invocation;
        }
        CoroutineContext context = caller.getContext().plus(new CallElement(caller.getContext()));
        // Spring starts the function in the context of the continuation among its arguments.
        arguments[last] = new Continuation<Object>() {
            @Override
            public CoroutineContext getContext() {
                return context;
            }

            @Override
            public void resumeWith(Object result) {
                caller.resumeWith(result);
            }
        };
        return ((ProxyMethodInvocation) invocation).invocableClone(arguments);
    }

    /** Makes the {@code Mono} of a suspending function a part of this thread's call. */
    public static Object inThisCall(Object mono) {
        return ((Mono<?>) mono).contextWrite(inThisCall());
    }

    /**
     * Puts this thread's call in a context that has none. The driver would otherwise look for it on the subscriber's
     * thread, which automatic context propagation has cleared by then.
     */
    static UnaryOperator<Context> inThisCall() {
        Call current = CurrentCall.get();
        if (current == null) {
            return UnaryOperator.identity();
        }
        Call fork = current.fork();
        return context -> context.hasKey(Call.class) ? context : context.put(Call.class, fork);
    }

    /** Runs a plain fallback as the function's body would be: on the caller's dispatcher, and in its context. */
    public static Object plainFallback(Work fallback, Call call) {
        return Mono.deferContextual(
                context -> context.get(CallingCoroutine.class).start(own -> fallback.run(call)));
    }

    /** Gives a suspending fallback the caller's continuation. The fallback returns a publisher. */
    public static Object suspendingFallback(Suspending fallback, boolean stream) {
        return stream
                ? Flux.deferContextual(
                        context -> publisherOf(runUnchecked(fallback, context.get(CallingCoroutine.class))))
                : Mono.deferContextual(
                        context -> Mono.from(publisherOf(runUnchecked(fallback, context.get(CallingCoroutine.class)))));
    }

    /**
     * Converts a fallback's result or a stale value to the type that other advice expects from a suspending function.
     */
    public static Object asReturned(@Nullable Object value, boolean stream) {
        return stream ? Flows.toFlux(value) : publisherOf(value);
    }

    static Publisher<?> publisherOf(@Nullable Object value) {
        return value instanceof Publisher<?> publisher ? publisher : Mono.justOrEmpty(value);
    }

    /** Converts what the work and its substitutes return. */
    static Work converting(Work work, Function<@Nullable Object, Publisher<?>> convert) {
        return new Work() {
            @Override
            public Object run(Call call) throws Throwable {
                return convert.apply(work.run(call));
            }

            @Override
            public Work replaceWith(Work substitute) {
                return converting(work.replaceWith(substitute), convert);
            }
        };
    }
}
