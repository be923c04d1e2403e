package dev.resilience.core.spi;

import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Runs a plan for each subscription to a {@code Mono} or {@code Flux}. It needs Reactor, which nothing else here does. */
public interface ReactiveDriver {
    ReactiveDriver INSTANCE = Services.one(ReactiveDriver.class);

    /**
     * Each subscription is one call.
     *
     * @param calls gives a new call for each subscription
     * @param user looks in the subscriber's context for who is calling, and is empty where that does not say
     */
    Mono<Object> mono(Supplier<Call> calls, Work work, Mono<String> user);

    /** Timeout, retry and fallback hold until the first element. */
    Flux<Object> flux(Supplier<Call> calls, Work work, Mono<String> user);
}
