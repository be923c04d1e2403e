package dev.resilience.core.internal.reactor;

import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Work;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Runs a plan for one subscription to a {@code Flux}. An attempt asks for one element, and succeeds when that arrives.
 * Once the policies have accepted it and the subscriber has taken that element, the rest flow straight through.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The ignored stages only release permits.
final class FluxDriver extends ReactorDriver implements Subscription {
    private record StreamEnd(@Nullable Throwable error, boolean cancelled) {}

    private static final StreamEnd COMPLETED = new StreamEnd(null, false);
    private static final StreamEnd CANCELLED = new StreamEnd(null, true);

    private final CompletableFuture<StreamEnd> streamEnd = new CompletableFuture<>();
    private @Nullable FluxAttempt latest;

    // The monitor guards demand and accepted, and the writes to flowing.
    private long demand;
    private @Nullable FluxAttempt accepted;

    /** Where requests go once the first element has been passed on. */
    private volatile @Nullable Subscription flowing;

    private FluxDriver(CallState call, Work work, CoreSubscriber<Object> subscriber) {
        super(call, work, subscriber);
    }

    /** The result must be subscribed to only once. */
    static Flux<Object> of(CallState call, Work work) {
        return new Flux<>() {
            @Override
            public void subscribe(CoreSubscriber<? super Object> subscriber) {
                FluxDriver driver = new FluxDriver(call, work, subscriber);
                driver.subscribeWith(driver);
            }
        };
    }

    @Override
    protected boolean isStream() {
        return true;
    }

    @Override
    protected Attempt attempt(@Nullable Object returned, boolean tracked) {
        if (latest != null) { // Its first element may have come too late.
            latest.cancel();
        }
        Context context = attemptContext(tracked);
        Flux<?> source = Flux.from(returned instanceof Publisher<?> publisher ? publisher : Mono.justOrEmpty(returned));
        latest = new FluxAttempt(restoresThreadLocals() ? source.contextWrite(same -> same) : source, context, tasks);
        return latest;
    }

    @Override
    protected void finish() {
        Throwable error = call.error();
        FluxAttempt successful = error == null && call.value() instanceof FluxAttempt attempt ? attempt : null;
        if (successful != null) {
            synchronized (this) {
                accepted = successful;
            }
        }
        boolean cancelled = isCancelled();
        if (latest != null && (successful == null || cancelled)) {
            latest.cancel();
        }
        streamEnd.thenAccept(this::releaseStream);
        if (successful != null) {
            passFirstElement();
        } else if (!cancelled) {
            end(error);
        }
    }

    @Override
    public void request(long elements) {
        if (!Operators.validate(elements)) {
            return;
        }
        Subscription upstream = flowing;
        if (upstream == null) {
            synchronized (this) {
                upstream = flowing;
                demand = Operators.addCap(demand, elements);
            }
        }
        if (upstream == null) {
            passFirstElement();
        } else {
            upstream.request(elements);
        }
    }

    /** Requests that arrive meanwhile are collected, so that no second element can overtake the first. */
    private void passFirstElement() {
        FluxAttempt attempt;
        synchronized (this) {
            attempt = demand == 0 ? null : accepted;
        }
        Object first = attempt == null ? null : attempt.first.getAndSet(null);
        if (attempt == null || first == null) {
            return;
        }
        attempt.pass(first);
        long rest;
        synchronized (this) {
            rest = demand == Long.MAX_VALUE ? demand : demand - 1;
            flowing = attempt;
        }
        if (!attempt.passEndIfReady() && rest > 0) {
            attempt.request(rest);
        }
    }

    /** Ends the stream last, so that its permits are released only after its source has been cancelled. */
    @Override
    public void cancel() {
        super.cancel();
        FluxAttempt attempt;
        synchronized (this) {
            attempt = accepted;
        }
        if (attempt != null) {
            attempt.cancel();
        }
        streamEnd.complete(CANCELLED);
    }

    /** Releases the permits before the subscriber sees the end, so that they are free if it subscribes again. */
    private void end(@Nullable Throwable error) {
        streamEnd.complete(error == null ? COMPLETED : new StreamEnd(error, false));
        signalEnd(error);
    }

    private void releaseStream(StreamEnd end) {
        CompletionStage<?> unfinishedWork =
                end.cancelled && tasks != null && call.error() == null ? tasks.afterCancel() : null;
        if (unfinishedWork == null) {
            endStream(end.error);
        } else {
            unfinishedWork.thenRun(() -> endStream(null));
        }
    }

    /**
     * One subscription to the source. Its result is the attempt itself once the first element has arrived, or null if
     * the stream is empty.
     */
    private final class FluxAttempt extends Operators.DeferredSubscription implements Attempt, CoreSubscriber<Object> {
        /** The first element, until it is passed on or discarded. */
        final AtomicReference<@Nullable Object> first = new AtomicReference<>();

        private final Flux<?> source;
        private final Context context;
        private final @Nullable RunningTasks tasks;

        /** Set by the earlier of two events: the source has ended, and the first element has been passed on. */
        private final AtomicBoolean oneEventHappened = new AtomicBoolean();

        private BiConsumer<@Nullable Object, @Nullable Throwable> done = (value, failure) -> {};
        private boolean hasFirstElement;
        private @Nullable Throwable error;
        private volatile boolean sourceEnded;
        private volatile boolean stopped;

        FluxAttempt(Flux<?> source, Context context, @Nullable RunningTasks tasks) {
            this.source = source;
            this.context = context;
            this.tasks = tasks;
        }

        @Override
        public Context currentContext() {
            return context;
        }

        @Override
        public void start(BiConsumer<@Nullable Object, @Nullable Throwable> whenDone) {
            done = whenDone;
            try {
                ReactorDriver.subscribe(source, this, tasks);
            } catch (Throwable fatal) {
                abort(fatal);
            }
        }

        @Override
        public void request(long elements) {
            try {
                super.request(elements);
            } catch (Throwable fatal) {
                abort(fatal);
            }
        }

        void pass(Object element) {
            try {
                subscriber.onNext(element);
            } catch (Throwable fatal) {
                noteThrownBySubscriber(fatal);
                abort(fatal);
            }
        }

        /** Reactor throws a fatal error in place of a signal, which would leave the stream's permits taken. */
        private void abort(Throwable failure) {
            if (sourceEnded) {
                Operators.onErrorDropped(failure, context);
            } else {
                super.cancel();
                onError(failure);
            }
        }

        @Override
        public @Nullable CompletionStage<?> stop(boolean cancelledByCaller) {
            cancel();
            return tasks == null ? null : tasks.afterCancel();
        }

        @Override
        public void cancel() {
            stopped = true;
            if (!sourceEnded) {
                super.cancel();
            }
            Operators.onDiscard(first.getAndSet(null), context);
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            if (set(subscription)) {
                request(1);
            }
        }

        @Override
        public void onNext(Object element) {
            if (stopped || sourceEnded) {
                Operators.onDiscard(element, context);
            } else if (!hasFirstElement) {
                hasFirstElement = true;
                first.set(element);
                if (stopped) {
                    cancel();
                }
                done.accept(this, null);
            } else if (flowing != null) {
                pass(element);
            } else { // The source ignores demand.
                Operators.onDiscard(element, context);
                abort(Exceptions.failWithOverflow());
            }
        }

        @Override
        public void onComplete() {
            endWith(null);
        }

        @Override
        public void onError(Throwable failure) {
            endWith(failure);
        }

        private void endWith(@Nullable Throwable failure) {
            if (sourceEnded) {
                return;
            }
            error = failure;
            sourceEnded = true;
            if (hasFirstElement) {
                passEndIfReady();
            } else {
                done.accept(null, failure);
            }
        }

        /**
         * Called once when the source ends, and once when the first element has been passed on. The later call passes
         * the end on, and returns true.
         */
        boolean passEndIfReady() {
            boolean ready = oneEventHappened.getAndSet(true);
            if (ready && !stopped) {
                end(error);
            }
            return ready;
        }
    }
}
