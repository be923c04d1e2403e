package dev.resilience.core.internal.reactor;

import dev.resilience.core.internal.engine.AsyncDriver;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Work;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Hooks;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Runs a plan for one subscription. */
abstract class ReactorDriver extends AsyncDriver {
    private final Context subscribers;

    /** The running tasks of the latest attempt, if it is tracked. */
    @Nullable
    RunningTasks tasks;

    ReactorDriver(CallState call, Work work, ContextView subscribers) {
        super(call, work);
        this.subscribers = Context.of(subscribers);
    }

    /** Begins an attempt, and returns the context in which its publisher works. */
    final Context attemptContext(boolean tracked) {
        tasks = tracked ? new RunningTasks(subscribers.getOrDefault(RunningTasks.class, null)) : null;
        Context nested = subscribers.put(Call.class, call.fork());
        return tasks == null ? nested : nested.put(RunningTasks.class, tasks);
    }

    /** Where Reactor restores thread-local values from a context, it does so only for one that an operator has written. */
    static boolean restoresThreadLocals() {
        return Hooks.isAutomaticContextPropagationEnabled();
    }

    /**
     * Completes the subscriber, or fails it if there is an error. An operator throws a fatal error in place of a signal,
     * and no caller is left to catch it, so that is signalled too.
     */
    static void signalEnd(CoreSubscriber<?> subscriber, @Nullable Throwable error) {
        try {
            if (error == null) {
                subscriber.onComplete();
            } else {
                subscriber.onError(error);
            }
        } catch (Throwable fatal) {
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
