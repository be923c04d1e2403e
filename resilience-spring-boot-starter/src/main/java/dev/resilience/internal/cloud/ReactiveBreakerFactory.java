package dev.resilience.internal.cloud;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Plan;
import dev.resilience.internal.context.Publishers;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Spring Cloud's reactive breakers. Each subscription is one call. */
final class ReactiveBreakerFactory extends ReactiveCircuitBreakerFactory<Void, ConfigBuilder<Void>> {
    private final CloudBreakers breakers;
    private final boolean degrades;

    /** @param degrades false if the fallbacks only pass the error on, and so must not be reported as substitutes */
    ReactiveBreakerFactory(CloudBreakers breakers, boolean degrades) {
        this.breakers = breakers;
        this.degrades = degrades;
    }

    @Override
    public ReactiveCircuitBreaker create(String id) {
        return new Breaker(breakers.planOf(id, null));
    }

    @Override
    public ReactiveCircuitBreaker create(String id, String group) {
        return new Breaker(breakers.planOf(id, group));
    }

    @Override
    protected ConfigBuilder<Void> configBuilder(String id) {
        throw CloudBreakers.notConfigurable();
    }

    @Override
    public void configureDefault(Function<String, Void> defaults) {
        throw CloudBreakers.notConfigurable();
    }

    @SuppressWarnings("unchecked") // The elements are the work's or the fallback's.
    private final class Breaker implements ReactiveCircuitBreaker {
        private final Supplier<Plan> plan;

        Breaker(Supplier<Plan> plan) {
            this.plan = plan;
        }

        @Override
        public <T> Mono<T> run(Mono<T> work) {
            return run(work, null);
        }

        @Override
        public <T> Mono<T> run(Mono<T> work, @Nullable Function<Throwable, Mono<T>> function) {
            return Mono.defer(() -> {
                CloudFallback<Mono<T>> fallback = new CloudFallback<>(function);
                return ((Mono<T>) Publishers.mono(calls(fallback), attempt -> work))
                        .onErrorResume(fallback::shouldServe, fallback::serve);
            });
        }

        @Override
        public <T> Flux<T> run(Flux<T> work) {
            return run(work, null);
        }

        @Override
        public <T> Flux<T> run(Flux<T> work, @Nullable Function<Throwable, Flux<T>> function) {
            return Flux.defer(() -> {
                CloudFallback<Flux<T>> fallback = new CloudFallback<>(function);
                return ((Flux<T>) Publishers.flux(calls(fallback), attempt -> work))
                        .onErrorResume(fallback::shouldServe, fallback::serve);
            });
        }

        private Supplier<Call> calls(CloudFallback<?> fallback) {
            Plan built = plan.get(); // The fallback must not hide a mistake in the settings.
            return () -> built.newCall(degrades ? fallback : new CloudFallback<>(null));
        }
    }
}
