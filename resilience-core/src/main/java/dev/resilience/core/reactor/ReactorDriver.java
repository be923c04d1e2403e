package dev.resilience.core.reactor;

import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.AsyncDriver;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.CallContext.Caller;
import dev.resilience.core.internal.Request;
import dev.resilience.core.internal.Work;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Runs a plan for each subscription, so that a publisher that nobody subscribes to takes no permit. A {@code Flux} is
 * run as a {@code Mono} whose value, which arrives with the first element, is the whole stream. For the library's own
 * use: applications use {@link ReactorGuard}.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class ReactorDriver extends AsyncDriver {
    private final MonoSink<Object> sink;
    private final @Nullable CompletableFuture<Optional<Throwable>> streamEnd;

    private ReactorDriver(
            Call call, Work work, MonoSink<Object> sink, @Nullable CompletableFuture<Optional<Throwable>> streamEnd) {
        super(call, work);
        this.sink = sink;
        this.streamEnd = streamEnd;
    }

    /** {@code user} looks in the subscriber's context for who is calling, and is empty where that does not say. */
    public static Mono<Object> mono(Supplier<Call> calls, Work work, Mono<String> user) {
        return run(calls, calls.get().findCaller(), work, user, null);
    }

    @SuppressWarnings("unchecked") // An attempt at a stream has a Flux as its value.
    public static Flux<Object> flux(Supplier<Call> calls, Work work, Mono<String> user) {
        Caller assembler = calls.get().findCaller();
        return Flux.defer(() -> {
            CompletableFuture<Optional<Throwable>> end = new CompletableFuture<>();
            // The end is noted before the subscriber hears of it, so that one that subscribes again finds its permits.
            return run(calls, assembler, work, user, end)
                    .flatMapMany(stream -> (Flux<Object>) stream)
                    .doOnError(error -> end.complete(Optional.of(error)))
                    .doOnComplete(() -> end.complete(Optional.empty()))
                    // A cancel must reach the driver first, or the attempt would take it for an empty stream.
                    .doFinally(signal -> end.complete(Optional.empty()));
        });
    }

    private static Mono<Object> run(
            Supplier<Call> calls,
            Caller assembler,
            Work work,
            Mono<String> user,
            @Nullable CompletableFuture<Optional<Throwable>> streamEnd) {
        return user.singleOptional()
                .flatMap(known -> Mono.create(sink -> {
                    ContextView context = sink.contextView();
                    Call call = calls.get();
                    call.nestIn(context.getOrDefault(Call.class, Ambient.call()));
                    // The subscriber knows best who is calling. Then its thread does, and last the one that built the
                    // publisher.
                    Caller here = call.findCaller();
                    call.fixCaller(new Caller(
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
    protected Attempt attempt(@Nullable Object returned) {
        Context context = Context.of(sink.contextView()).put(Call.class, call.fork(call.deadline(), false));
        Publisher<?> source = returned instanceof Publisher<?> publisher ? publisher : Mono.justOrEmpty(returned);
        if (streamEnd == null) {
            return new Subscribed(Mono.from(source).contextWrite(ignored -> context));
        }
        // A stream that has begun is no longer the attempt's to cancel, so it ends with the guarded stream.
        Sinks.Empty<Void> over = Sinks.empty();
        streamEnd.thenRun(over::tryEmitEmpty);
        return new Subscribed(Flux.from(source)
                .contextWrite(ignored -> context)
                .takeUntilOther(over.asMono())
                .switchOnFirst((first, all) -> first.hasError() ? all : Mono.just(all), false));
    }

    @Override
    protected void finish() {
        Throwable error = call.error();
        Object value = call.value();
        boolean unheard = isCancelled();
        if (streamEnd != null) {
            streamEnd.thenAccept(end -> endStream(end.orElse(null)));
        }
        if (error == null) {
            sink.success(value);
        } else if (!unheard) {
            sink.error(error);
        }
    }

    private static final class Subscribed extends BaseSubscriber<Object> implements Attempt {
        private final Publisher<?> source;
        private BiConsumer<@Nullable Object, @Nullable Throwable> done = (value, error) -> {};

        Subscribed(Publisher<?> source) {
            this.source = source;
        }

        @Override
        public void start(BiConsumer<@Nullable Object, @Nullable Throwable> whenDone) {
            done = whenDone;
            source.subscribe(this);
        }

        @Override
        public @Nullable CompletionStage<?> stop(boolean cancelledByCaller) {
            dispose();
            return null;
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
    }
}
