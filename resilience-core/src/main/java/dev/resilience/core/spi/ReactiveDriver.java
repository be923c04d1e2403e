package dev.resilience.core.spi;

import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Runs a plan for each subscription to a {@code Mono} or {@code Flux}. It needs Reactor, which nothing else here does.
 */
public interface ReactiveDriver {
    /** The engine's implementation. */
    ReactiveDriver INSTANCE = Services.one(ReactiveDriver.class);

    /** For a subscriber whose context names no user. */
    Function<ContextView, Mono<String>> NO_USER = context -> Mono.empty();

    /**
     * Guards work that returns a {@code Mono}. Each subscription is one call.
     *
     * @param calls supplies a new call for each subscription
     * @param user finds the user in the subscriber's context. Its result is empty if the context has none
     */
    Mono<Object> mono(Supplier<Call> calls, Work work, Function<ContextView, Mono<String>> user);

    /** As {@link #mono}, for a {@code Flux}. Timeouts, retries and fallbacks apply only until the first element. */
    Flux<Object> flux(Supplier<Call> calls, Work work, Function<ContextView, Mono<String>> user);

    /**
     * Reports work that a cancel does not end at once, and that runs outside Reactor's schedulers. A permit that counts
     * running work is held until the returned task has run.
     *
     * @param context that of the subscriber to the guarded work
     */
    Runnable beginWork(ContextView context);
}
