package dev.resilience.core.internal.reactor;

import dev.resilience.core.internal.engine.CallContext.CallerSnapshot;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.ReactiveDriver;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.Work;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Fuseable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * The service behind {@link ReactiveDriver#INSTANCE}. It makes a call for each subscription, so that a publisher that
 * nobody subscribes to takes no permit.
 */
public final class ReactorService implements ReactiveDriver {
    @Override
    public Mono<Object> mono(Supplier<Call> calls, Work work, Function<ContextView, Mono<String>> user) {
        CallerSnapshot atAssembly = CallState.of(calls.get()).captureCaller();
        return Mono.deferContextual(context -> {
            Mono<String> found = user.apply(context);
            return isReady(found)
                    ? MonoDriver.of(newCall(calls, context, found.block(), atAssembly), work)
                    : found.singleOptional()
                            .flatMap(known ->
                                    MonoDriver.of(newCall(calls, context, known.orElse(null), atAssembly), work));
        });
    }

    @Override
    public Flux<Object> flux(Supplier<Call> calls, Work work, Function<ContextView, Mono<String>> user) {
        CallerSnapshot atAssembly = CallState.of(calls.get()).captureCaller();
        return Flux.deferContextual(context -> {
            Mono<String> found = user.apply(context);
            return isReady(found)
                    ? FluxDriver.of(newCall(calls, context, found.block(), atAssembly), work)
                    : found.singleOptional()
                            .flatMapMany(known ->
                                    FluxDriver.of(newCall(calls, context, known.orElse(null), atAssembly), work));
        });
    }

    /** Such a {@code Mono} holds its value, which {@code block()} returns on any thread without waiting. */
    private static boolean isReady(Mono<String> user) {
        return user instanceof Fuseable.ScalarCallable;
    }

    /**
     * Takes the user and the request from the subscriber's context, else from its thread, else from the thread that
     * assembled the publisher.
     */
    private static CallState newCall(
            Supplier<Call> calls, ContextView context, @Nullable String user, CallerSnapshot atAssembly) {
        CallState call = CallState.of(calls.get());
        call.nestIn(context.getOrDefault(Call.class, CurrentCall.get()));
        CallerSnapshot atSubscription = call.captureCaller();
        call.setCaller(new CallerSnapshot(
                user != null ? user : atSubscription.user() != null ? atSubscription.user() : atAssembly.user(),
                context.getOrDefault(
                        Request.class,
                        atSubscription.request() != null ? atSubscription.request() : atAssembly.request())));
        return call;
    }

    @Override
    public Runnable beginWork(ContextView context) {
        RunningTasks tasks = context.getOrDefault(RunningTasks.class, null);
        return tasks == null ? () -> {} : tasks.begin(new Object());
    }
}
