package dev.resilience.core.internal.reactor;

import dev.resilience.core.internal.engine.AsyncDriver;
import dev.resilience.core.internal.engine.CallContext.CallerSnapshot;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.ReactiveDriver;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.Work;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Scannable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Operators;
import reactor.core.publisher.SignalType;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Runs a plan for each subscription, so that a publisher that nobody subscribes to takes no permit. A {@code Flux} is
 * run as a {@code Mono} whose value, which arrives with the first element, is the whole stream.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class ReactorDriver extends AsyncDriver {
    private record StreamEnd(@Nullable Throwable error, boolean cancelled) {}

    private final MonoSink<Object> sink;
    private final @Nullable CompletableFuture<StreamEnd> streamEnd;

    /** The running tasks of the latest attempt, if it is tracked. */
    private @Nullable RunningTasks tasks;

    private ReactorDriver(
            CallState call, Work work, MonoSink<Object> sink, @Nullable CompletableFuture<StreamEnd> streamEnd) {
        super(call, work);
        this.sink = sink;
        this.streamEnd = streamEnd;
    }

    private static Mono<Object> run(
            Supplier<Call> calls,
            CallerSnapshot assembler,
            Work work,
            Mono<String> user,
            @Nullable CompletableFuture<StreamEnd> streamEnd) {
        return user.singleOptional()
                .flatMap(known -> Mono.create(sink -> {
                    ContextView context = sink.contextView();
                    CallState call = CallState.of(calls.get());
                    call.nestIn(context.getOrDefault(Call.class, CurrentCall.get()));
                    // Who is calling comes from the subscriber's context, else from its thread, else from the thread
                    // that assembled the publisher.
                    CallerSnapshot here = call.captureCaller();
                    call.setCaller(new CallerSnapshot(
                            known.orElse(here.user() != null ? here.user() : assembler.user()),
                            context.getOrDefault(
                                    Request.class, here.request() != null ? here.request() : assembler.request())));
                    ReactorDriver driver = new ReactorDriver(call, work, sink, streamEnd);
                    sink.onCancel(driver::cancel);
                    driver.start();
                }));
    }

    @Override
    protected boolean isStream() {
        return streamEnd != null;
    }

    @Override
    protected Attempt attempt(@Nullable Object returned, boolean tracked) {
        ContextView outer = sink.contextView();
        tasks = tracked ? new RunningTasks(outer.getOrDefault(RunningTasks.class, null)) : null;
        Context nested = Context.of(outer).put(Call.class, call.fork());
        Context context = tasks == null ? nested : nested.put(RunningTasks.class, tasks);
        Publisher<?> source = returned instanceof Publisher<?> publisher ? publisher : Mono.justOrEmpty(returned);
        if (streamEnd == null) {
            return new AttemptSubscriber(Mono.from(source).contextWrite(ignored -> context), context, tasks);
        }
        // After its first element, the attempt no longer cancels the stream. It ends when the guarded stream does.
        Sinks.Empty<Void> stop = Sinks.empty();
        streamEnd.thenRun(stop::tryEmitEmpty);
        return new AttemptSubscriber(
                Flux.from(source)
                        .contextWrite(ignored -> context)
                        .takeUntilOther(stop.asMono())
                        .switchOnFirst((first, all) -> first.hasError() ? all : Mono.just(all), false),
                context,
                tasks);
    }

    @Override
    protected void finish() {
        Throwable error = call.error();
        Object value = call.value();
        boolean cancelled = isCancelled();
        if (streamEnd != null) {
            streamEnd.thenAccept(this::releaseStream);
        }
        if (error == null) {
            sink.success(value);
        } else if (!cancelled) {
            sink.error(error);
        }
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

    private static final class AttemptSubscriber extends BaseSubscriber<Object> implements Attempt {
        /** Reactor's names for a future, and for the operators after it that start no work of their own. */
        private static final String FUTURE = "completionStage";

        private static final Set<String> PASSIVE = Set.of("map", "contextWrite", "contextWriteRestoringThreadLocals");

        private final Publisher<?> source;
        private final Context context;
        private final @Nullable RunningTasks tasks;
        private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
        private volatile BiConsumer<@Nullable Object, @Nullable Throwable> done = (value, error) -> {};

        AttemptSubscriber(Publisher<?> source, Context context, @Nullable RunningTasks tasks) {
            this.source = source;
            this.context = context;
            this.tasks = tasks;
        }

        @Override
        public void start(BiConsumer<@Nullable Object, @Nullable Throwable> whenDone) {
            done = whenDone;
            if (tasks == null) {
                source.subscribe(this);
            } else {
                tasks.run(() -> source.subscribe(this));
            }
        }

        @Override
        public @Nullable CompletionStage<?> stop(boolean cancelledByCaller) {
            if (tasks != null && onlyAwaitsFuture()) {
                // Cancelling would not stop the future's work, and would hide when the work ends.
                done = (value, error) -> Operators.onDiscard(value, context);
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
            done.accept(value, null);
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
            ended.complete(null);
        }
    }

    /** The service behind {@link ReactiveDriver#INSTANCE}. */
    public static final class Service implements ReactiveDriver {
        @Override
        public Mono<Object> mono(Supplier<Call> calls, Work work, Mono<String> user) {
            return run(calls, CallState.of(calls.get()).captureCaller(), work, user, null);
        }

        @Override
        public Runnable beginWork(ContextView context) {
            RunningTasks tasks = context.getOrDefault(RunningTasks.class, null);
            return tasks == null ? () -> {} : tasks.begin(new Object());
        }

        @SuppressWarnings("unchecked") // An attempt at a stream has a Flux as its value.
        @Override
        public Flux<Object> flux(Supplier<Call> calls, Work work, Mono<String> user) {
            CallerSnapshot assembler = CallState.of(calls.get()).captureCaller();
            return Flux.defer(() -> {
                CompletableFuture<StreamEnd> end = new CompletableFuture<>();
                // Release the permits before the subscriber sees the end, so that they are free if it subscribes again.
                return run(calls, assembler, work, user, end)
                        .flatMapMany(stream -> (Flux<Object>) stream)
                        .doOnError(error -> end.complete(new StreamEnd(error, false)))
                        .doOnComplete(() -> end.complete(new StreamEnd(null, false)))
                        // A cancellation must reach the driver first, or the attempt would mistake it for an empty
                        // stream.
                        .doFinally(signal -> end.complete(new StreamEnd(null, true)));
            });
        }
    }
}
