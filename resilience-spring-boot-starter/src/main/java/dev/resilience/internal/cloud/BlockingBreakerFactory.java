package dev.resilience.internal.cloud;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.core.spi.Plan;
import java.lang.reflect.Proxy;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.circuitbreaker.CircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;
import org.springframework.core.annotation.MergedAnnotations;

/** Spring Cloud's blocking breakers. They run on the caller's thread. */
final class BlockingBreakerFactory extends CircuitBreakerFactory<Void, ConfigBuilder<Void>> {
    private final CloudBreakers breakers;

    BlockingBreakerFactory(CloudBreakers breakers) {
        this.breakers = breakers;
    }

    @Override
    public CircuitBreaker create(String id) {
        return new Breaker(breakers.planOf(id, null));
    }

    @Override
    public CircuitBreaker create(String id, String group) {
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

    /**
     * A {@code @Timeout} on a Feign method stands outside Feign's breaker, and would reject the fallback's result as late.
     * Like any fallback, this one is not bound by the timeout of its own method. Deadlines further out stay in force.
     */
    private static void endTimeoutOfFeignMethod(Call around) {
        DeadlineScope deadline = around.deadline();
        Call outer = around.parent();
        Object target = around.target();
        if (deadline != null
                && (outer == null || !deadline.equals(outer.deadline()))
                && target != null
                && Proxy.isProxyClass(target.getClass())
                && MergedAnnotations.from(target.getClass(), MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                        .isPresent("org.springframework.cloud.openfeign.FeignClient")) {
            deadline.deactivate();
            Interrupter.resume(Interrupter.hold()); // Takes back an interrupt that has been sent already.
        }
    }

    private static final class Breaker implements CircuitBreaker {
        private final Supplier<Plan> plan;

        Breaker(Supplier<Plan> plan) {
            this.plan = plan;
        }

        @Override
        public <T> T run(Supplier<T> work) {
            return run(work, null);
        }

        @Override
        @SuppressWarnings({"unchecked", "NullAway"}) // The value is the work's or the fallback's.
        public <T> T run(Supplier<T> work, @Nullable Function<Throwable, T> function) {
            Call around = CurrentCall.get();
            CloudFallback<T> fallback = new CloudFallback<>(
                    function == null || around == null
                            ? function
                            : error -> {
                                endTimeoutOfFeignMethod(around);
                                return function.apply(error);
                            });
            Call call = plan.get().newCall(fallback);
            call.run(attempt -> work.get());
            Throwable error = call.error();
            if (error == null) {
                return (T) call.value();
            }
            if (fallback.isDue(error)) {
                return fallback.serve(error);
            }
            throw CloudFallback.unchecked(error);
        }
    }
}
