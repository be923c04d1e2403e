package dev.resilience.internal.kotlin;

import dev.resilience.core.spi.ReactiveDriver;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import kotlin.ResultKt;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.ContinuationInterceptor;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import kotlin.jvm.functions.Function1;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.CoroutineStart;
import kotlinx.coroutines.Deferred;
import kotlinx.coroutines.Dispatchers;
import kotlinx.coroutines.GlobalScope;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.JobKt;
import kotlinx.coroutines.reactor.MonoKt;
import kotlinx.coroutines.reactor.ReactorContext;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The coroutine that called a guarded function, or that collects its flow. Each attempt and fallback is a coroutine
 * with the caller's context and a job of its own, so that a timeout cancels it and not the caller. A caller that is
 * cancelled resumes only when that coroutine has ended, as it would with no guard.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The ignored stages only resume a coroutine.
final class CallingCoroutine implements Continuation<Object> {
    private final Continuation<Object> continuation;
    private final UnaryOperator<Context> inCallersCall = Coroutines.inThisCall();
    private volatile CompletableFuture<Unit> latestEnd = CompletableFuture.completedFuture(Unit.INSTANCE);

    private CallingCoroutine(Continuation<Object> continuation) {
        this.continuation = continuation;
    }

    @SuppressWarnings("unchecked") // It is resumed with its own function's result.
    static CallingCoroutine of(@Nullable Object continuation) {
        if (continuation == null) {
            throw new IllegalArgumentException("A suspend function was called with no continuation.");
        }
        return continuation instanceof CallingCoroutine known
                ? known
                : new CallingCoroutine((Continuation<Object>) continuation);
    }

    @Override
    public CoroutineContext getContext() {
        return continuation.getContext();
    }

    /** Adds this coroutine, and the call that it belongs to, to the Reactor context in which the guards run. */
    Context addTo(Context subscriber) {
        return inCallersCall.apply(subscriber).put(CallingCoroutine.class, this);
    }

    /**
     * The context of an attempt or a fallback: the caller's, without its job, and with the subscriber's Reactor
     * context.
     */
    CoroutineContext contextFor(ContextView subscriber) {
        CoroutineContext context = getContext()
                .minusKey(Job.Key)
                .plus(new ReactorContext(
                        CallElement.reactorContextOf(getContext()).putAll(subscriber)));
        return context.plus(new CallElement(context));
    }

    /**
     * Runs the code in a new coroutine for each subscription. After a cancellation, its result or exception is dropped.
     */
    @SuppressWarnings("NullAway") // Kotlin accepts null as the cause of a cancellation.
    Mono<Object> start(Coroutines.Suspending code) {
        return Mono.create(sink -> {
            Deferred<Object> job = BuildersKt.async(
                    GlobalScope.INSTANCE,
                    contextFor(sink.contextView()),
                    CoroutineStart.LAZY,
                    (scope, own) -> Coroutines.runUnchecked(code, own));
            AtomicBoolean cancelled = new AtomicBoolean();
            track(job, sink.contextView());
            job.invokeOnCompletion(onEnd(error -> {
                if (cancelled.get()) {
                    return;
                }
                if (error == null) {
                    sink.success(job.getCompleted());
                } else {
                    sink.error(error);
                }
            }));
            sink.onCancel(() -> {
                cancelled.set(true);
                job.cancel((CancellationException) null);
            });
            job.start();
        });
    }

    /** A cancelled coroutine may keep running for a while. Until it has ended, it keeps its slot in a bulkhead. */
    void track(Job job, ContextView subscriber) {
        Runnable endWork = ReactiveDriver.INSTANCE.beginWork(subscriber);
        CompletableFuture<Unit> end = new CompletableFuture<>();
        latestEnd = end;
        job.invokeOnCompletion(onEnd(error -> {
            endWork.run();
            end.complete(Unit.INSTANCE);
        }));
    }

    private static Function1<Throwable, Unit> onEnd(Consumer<@Nullable Throwable> handler) {
        return error -> {
            handler.accept(error);
            return Unit.INSTANCE;
        };
    }

    /** Completes when the latest coroutine that was started for this one has ended. */
    CompletableFuture<Unit> latestEnd() {
        return latestEnd;
    }

    /**
     * Resumes the caller with the result, even if that is ready at once. So the function must return
     * COROUTINE_SUSPENDED.
     */
    @SuppressWarnings("NullAway") // A continuation takes null for a null result.
    void await(Mono<?> result) {
        Object ready;
        try {
            ready = MonoKt.awaitSingleOrNull(result, this);
        } catch (Throwable thrown) {
            ready = ResultKt.createFailure(thrown);
        }
        if (ready != IntrinsicsKt.getCOROUTINE_SUSPENDED()) {
            resumeWith(ready);
        }
    }

    @Override
    public void resumeWith(Object result) {
        // With no dispatcher, a loop of calls that are refused at once would deepen the stack each time.
        Continuation<Object> dispatched = getContext().get(ContinuationInterceptor.Key) == null
                ? Dispatchers.getUnconfined().interceptContinuation(continuation)
                : IntrinsicsKt.intercepted(continuation);
        if (JobKt.isActive(getContext())) {
            dispatched.resumeWith(result);
        } else {
            latestEnd.thenRun(() -> dispatched.resumeWith(result));
        }
    }
}
