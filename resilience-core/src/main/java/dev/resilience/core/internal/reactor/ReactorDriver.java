package dev.resilience.core.internal.reactor;

import dev.resilience.core.internal.engine.AsyncDriver;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Work;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Hooks;
import reactor.util.context.Context;

/** Runs a plan for one subscription. */
abstract class ReactorDriver extends AsyncDriver {
    final CoreSubscriber<Object> subscriber;
    private final Context subscriberContext;

    /** The running tasks of the latest attempt, if it is tracked. */
    @Nullable
    RunningTasks tasks;

    /** What the subscriber threw on the subscribing thread. Only that thread uses it. */
    private @Nullable Throwable thrownBySubscriber;

    ReactorDriver(CallState call, Work work, CoreSubscriber<Object> subscriber) {
        super(call, work);
        this.subscriber = subscriber;
        this.subscriberContext = subscriber.currentContext();
    }

    /**
     * Runs the plan for the subscriber. If one of its operators throws a fatal error on this thread, the error is
     * signalled, and then thrown as it is in plain Reactor. The signal alone is not enough: an operator that has
     * already ended, such as {@code flatMap}, only logs it.
     */
    final void subscribeWith(Subscription subscription) {
        subscriber.onSubscribe(subscription);
        start();
        if (thrownBySubscriber != null) {
            Exceptions.throwIfFatal(thrownBySubscriber);
        }
    }

    final void noteThrownBySubscriber(Throwable fatal) {
        if (isOnStartingThread()) {
            thrownBySubscriber = fatal;
        }
    }

    /** Begins an attempt, and returns the context in which its publisher works. */
    final Context attemptContext(boolean tracked) {
        tasks = tracked ? new RunningTasks(subscriberContext.getOrDefault(RunningTasks.class, null)) : null;
        Context nested = subscriberContext.put(Call.class, call.fork());
        return tasks == null ? nested : nested.put(RunningTasks.class, tasks);
    }

    /**
     * Whether Reactor restores thread-local values from the context. It does so only for a context that an operator has
     * written.
     */
    static boolean restoresThreadLocals() {
        return Hooks.isAutomaticContextPropagationEnabled();
    }

    /**
     * Completes the subscriber, or fails it if there is an error. An operator throws a fatal error in place of a
     * signal, and there may be no caller to catch it, so that is signalled too.
     */
    final void signalEnd(@Nullable Throwable error) {
        try {
            if (error == null) {
                subscriber.onComplete();
            } else {
                subscriber.onError(error);
            }
        } catch (Throwable fatal) {
            noteThrownBySubscriber(fatal);
            subscriber.onError(fatal);
        }
    }

    static void subscribe(Publisher<?> source, CoreSubscriber<Object> attempt, @Nullable RunningTasks tasks) {
        if (tasks == null) {
            source.subscribe(attempt);
        } else {
            tasks.run(() -> source.subscribe(attempt));
        }
    }
}
