package dev.resilience.internal.cloud;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Plan;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.circuitbreaker.CircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;

/** Spring Cloud's blocking breakers. They run on the caller's thread. */
final class BlockingBreakerFactory extends CircuitBreakerFactory<Void, ConfigBuilder<Void>> {
    private final CloudBreakers breakers;

    BlockingBreakerFactory(CloudBreakers breakers) {
        this.breakers = breakers;
    }

    @Override
    public CircuitBreaker create(String id) {
        return new Breaker(id, breakers.planOf(id, null));
    }

    @Override
    public CircuitBreaker create(String id, String group) {
        return new Breaker(id, breakers.planOf(id, group));
    }

    @Override
    protected ConfigBuilder<Void> configBuilder(String id) {
        throw CloudBreakers.notConfigurable();
    }

    @Override
    public void configureDefault(Function<String, Void> defaults) {
        throw CloudBreakers.notConfigurable();
    }

    private static final class Breaker implements CircuitBreaker {
        private final String id;
        private final Supplier<Plan> plan;

        Breaker(String id, Supplier<Plan> plan) {
            this.id = id;
            this.plan = plan;
        }

        @Override
        public <T> T run(Supplier<T> work) {
            return run(work, null);
        }

        @Override
        @SuppressWarnings({"unchecked", "NullAway"}) // The value is the work's or the fallback's.
        public <T> T run(Supplier<T> work, @Nullable Function<Throwable, T> function) {
            DeferredFallback deferred = function == null ? null : DeferredFallback.claim(id, CurrentCall.get());
            CloudFallback<T> fallback = deferred == null ? new CloudFallback<>(function) : CloudFallback.deferred();
            Call call = plan.get().newCall(fallback);
            call.run(attempt -> work.get());
            Throwable error = call.error();
            if (deferred != null && call.value() instanceof CloudFallback.Unserved unserved) {
                throw deferred.passOn(unserved.cause());
            }
            if (error == null) {
                return (T) call.value();
            }
            if (fallback.shouldServe(error)) {
                return fallback.serve(error);
            }
            throw CloudFallback.unchecked(error);
        }
    }
}
