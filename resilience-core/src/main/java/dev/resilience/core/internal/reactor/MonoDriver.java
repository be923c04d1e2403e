package dev.resilience.core.internal.reactor;

import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Work;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.Fuseable;
import reactor.core.Scannable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.SignalType;
import reactor.util.context.Context;

/** Runs a plan for one subscription to a {@code Mono}. */
final class MonoDriver extends ReactorDriver {

    /** Holds the value until the subscriber asks for it. */
    private final Operators.MonoSubscriber<Object, Object> subscription;

    private MonoDriver(CallState call, Work work, CoreSubscriber<Object> subscriber) {
        super(call, work, subscriber);
        this.subscription = new Operators.MonoSubscriber<>(subscriber) {
            @Override
            public void cancel() {
                super.cancel();
                MonoDriver.this.cancel();
            }
        };
    }

    /** The result must be subscribed to only once. */
    static Mono<Object> of(CallState call, Work work) {
        return new Mono<>() {
            @Override
            public void subscribe(CoreSubscriber<? super Object> subscriber) {
                MonoDriver driver = new MonoDriver(call, work, subscriber);
                driver.subscribeWith(driver.subscription);
            }
        };
    }

    @Override
    protected Attempt attempt(@Nullable Object returned, boolean tracked) throws Throwable {
        Mono<?> source = returned instanceof Mono<?> mono
                ? mono
                : returned instanceof Publisher<?> publisher ? Mono.from(publisher) : Mono.justOrEmpty(returned);
        if (source instanceof Fuseable.ScalarCallable<?> constant) { // Reactor's own operators take this shortcut too.
            try {
                return ready(constant.call());
            } catch (RuntimeException perhapsWrapped) {
                // call() may have wrapped the error. Subscribing below gives the original one.
            }
        }
        Context context = attemptContext(tracked);
        return new MonoAttempt(restoresThreadLocals() ? source.contextWrite(same -> same) : source, context, tasks);
    }

    @Override
    protected void finish() {
        Throwable error = call.error();
        Object value = call.value();
        if (error == null && value != null) {
            try {
                subscription.complete(value);
            } catch (Throwable fatal) {
                noteThrownBySubscriber(fatal);
                signalEnd(fatal);
            }
        } else if (!isCancelled()) {
            signalEnd(error);
        }
    }

    private static final class MonoAttempt extends BaseSubscriber<Object> implements Attempt {
        /** Reactor's names for a future, and for the operators after it that start no work of their own. */
        private static final String FUTURE = "completionStage";

        private static final Set<String> PASSIVE = Set.of("map", "contextWrite", "contextWriteRestoringThreadLocals");

        private final Mono<?> source;
        private final Context context;
        private final @Nullable RunningTasks tasks;

        /** Only a tracked attempt needs it. */
        private final @Nullable CompletableFuture<@Nullable Void> ended;

        private BiConsumer<@Nullable Object, @Nullable Throwable> done = (value, error) -> {};
        private volatile boolean abandoned;

        MonoAttempt(Mono<?> source, Context context, @Nullable RunningTasks tasks) {
            this.source = source;
            this.context = context;
            this.tasks = tasks;
            this.ended = tasks == null ? null : new CompletableFuture<>();
        }

        @Override
        public Context currentContext() {
            return context;
        }

        @Override
        public void start(BiConsumer<@Nullable Object, @Nullable Throwable> whenDone) {
            done = whenDone;
            ReactorDriver.subscribe(source, this, tasks);
        }

        @Override
        public @Nullable CompletionStage<?> stop(boolean cancelledByCaller) {
            if (tasks != null && onlyAwaitsFuture()) {
                // Cancelling would not stop the future's work, and would hide when the work ends.
                abandoned = true;
                return ended;
            }
            dispose();
            return tasks == null ? null : tasks.afterCancel();
        }

        private boolean onlyAwaitsFuture() {
            Scannable last = Scannable.from(upstream());
            return Stream.concat(Stream.of(last), last.parents())
                    .map(Scannable::stepName)
                    .filter(name -> !PASSIVE.contains(name))
                    .toList()
                    .equals(List.of(FUTURE));
        }

        @Override
        protected void hookOnNext(Object value) {
            if (abandoned) {
                Operators.onDiscard(value, context);
            } else {
                done.accept(value, null);
            }
        }

        @Override
        protected void hookOnComplete() {
            done.accept(null, null);
        }

        @Override
        protected void hookOnError(Throwable error) {
            done.accept(null, error);
        }

        @Override
        protected void hookFinally(SignalType type) {
            if (ended != null) {
                ended.complete(null);
            }
        }
    }
}
