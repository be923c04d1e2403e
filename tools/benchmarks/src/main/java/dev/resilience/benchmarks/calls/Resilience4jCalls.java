package dev.resilience.benchmarks.calls;

import static dev.resilience.benchmarks.calls.Calls.expect;
import static dev.resilience.benchmarks.calls.Library.SLOTS;
import static dev.resilience.benchmarks.calls.Library.UNREACHED_RATE;
import static dev.resilience.benchmarks.calls.Service.LIVE;

import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.bulkhead.ThreadPoolBulkheadRegistry;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import io.github.resilience4j.ratelimiter.RateLimiterRegistry;
import io.github.resilience4j.ratelimiter.RequestNotPermitted;
import io.github.resilience4j.ratelimiter.annotation.RateLimiter;
import io.github.resilience4j.reactor.circuitbreaker.operator.CircuitBreakerOperator;
import io.github.resilience4j.retry.RetryRegistry;
import io.github.resilience4j.retry.annotation.Retry;
import io.github.resilience4j.spring6.bulkhead.configure.BulkheadAspect;
import io.github.resilience4j.spring6.bulkhead.configure.BulkheadConfigurationProperties;
import io.github.resilience4j.spring6.bulkhead.configure.ReactorBulkheadAspectExt;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerAspect;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfigurationProperties;
import io.github.resilience4j.spring6.circuitbreaker.configure.ReactorCircuitBreakerAspectExt;
import io.github.resilience4j.spring6.fallback.FallbackDecorators;
import io.github.resilience4j.spring6.fallback.FallbackExecutor;
import io.github.resilience4j.spring6.fallback.ReactorFallbackDecorator;
import io.github.resilience4j.spring6.ratelimiter.configure.RateLimiterAspect;
import io.github.resilience4j.spring6.ratelimiter.configure.RateLimiterConfigurationProperties;
import io.github.resilience4j.spring6.ratelimiter.configure.ReactorRateLimiterAspectExt;
import io.github.resilience4j.spring6.retry.configure.ReactorRetryAspectExt;
import io.github.resilience4j.spring6.retry.configure.RetryAspect;
import io.github.resilience4j.spring6.retry.configure.RetryConfigurationProperties;
import io.github.resilience4j.spring6.spelresolver.DefaultSpelResolver;
import io.github.resilience4j.timelimiter.TimeLimiter;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Resilience4j, with its default settings and no meters. */
final class Resilience4jCalls extends AnnotatedCalls {
    private static final RateLimiterConfig OPEN = limit(UNREACHED_RATE, Duration.ofSeconds(1));
    private static final RateLimiterConfig EXHAUSTED = limit(1, Duration.ofDays(1));

    private Resilience4jCalls() {
        super(
                Annotated.class,
                "@io.github.resilience4j.ratelimiter.annotation.RateLimiter(name = \"%1$s\")"
                        + " @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = \"%1$s\")",
                RequestNotPermitted.class);
    }

    public static class Annotated extends Service {
        @Override
        @RateLimiter(name = "plain")
        @CircuitBreaker(name = "plain")
        public String plain() {
            return super.plain();
        }

        @Override
        @RateLimiter(name = "future")
        @CircuitBreaker(name = "future")
        public CompletableFuture<String> future(CompletableFuture<String> result) {
            return super.future(result);
        }

        @Override
        @RateLimiter(name = "mono")
        @CircuitBreaker(name = "mono")
        public Mono<String> mono(Mono<String> result) {
            return super.mono(result);
        }

        @Override
        @RateLimiter(name = "flux")
        @CircuitBreaker(name = "flux")
        public Flux<Integer> flux(Flux<Integer> result) {
            return super.flux(result);
        }

        @Override
        // A breaker would count the refusals, and open.
        @RateLimiter(name = "exhausted")
        public String exhausted() {
            return super.exhausted();
        }

        @Override
        @RateLimiter(name = "broken")
        @CircuitBreaker(name = "broken", fallbackMethod = "fallback")
        public String broken() {
            return super.broken();
        }

        @Override
        @RateLimiter(name = "broken")
        @CircuitBreaker(name = "broken", fallbackMethod = "fallbackMono")
        public Mono<String> brokenMono() {
            return super.brokenMono();
        }

        @Override
        @Retry(name = "layered")
        @Bulkhead(name = "layered")
        @RateLimiter(name = "layered")
        @CircuitBreaker(name = "layered")
        public String layered() {
            return super.layered();
        }

        @Override
        @Retry(name = "layered")
        @Bulkhead(name = "layered")
        @RateLimiter(name = "layered")
        @CircuitBreaker(name = "layered")
        public Mono<String> layeredMono(Mono<String> result) {
            return super.layeredMono(result);
        }

        public String fallback(CallNotPermittedException open) {
            return FALLBACK;
        }

        public Mono<String> fallbackMono(CallNotPermittedException open) {
            return Mono.just(FALLBACK);
        }
    }

    private static RateLimiterConfig limit(int count, Duration period) {
        return RateLimiterConfig.custom()
                .limitForPeriod(count)
                .limitRefreshPeriod(period)
                .timeoutDuration(Duration.ZERO)
                .build();
    }

    @Override
    void configure(AnnotationConfigApplicationContext context) {
        var names = new DefaultSpelResolver(new SpelExpressionParser(), new DefaultParameterNameDiscoverer(), context);
        names.setEmbeddedValueResolver(context.getEnvironment()::resolvePlaceholders);
        var fallbacks = new FallbackExecutor(names, new FallbackDecorators(List.of(new ReactorFallbackDecorator())));
        var breakers = CircuitBreakerRegistry.ofDefaults();
        var limiters = RateLimiterRegistry.of(OPEN);
        limiters.rateLimiter("exhausted", EXHAUSTED);
        var bulkheads = BulkheadRegistry.of(
                BulkheadConfig.custom().maxConcurrentCalls(SLOTS).build());
        context.registerBean(CircuitBreakerRegistry.class, () -> breakers);
        context.registerBean(
                CircuitBreakerAspect.class,
                () -> new CircuitBreakerAspect(
                        new CircuitBreakerConfigurationProperties(),
                        breakers,
                        List.of(new ReactorCircuitBreakerAspectExt()),
                        fallbacks,
                        names));
        context.registerBean(
                RateLimiterAspect.class,
                () -> new RateLimiterAspect(
                        limiters,
                        new RateLimiterConfigurationProperties(),
                        List.of(new ReactorRateLimiterAspectExt()),
                        fallbacks,
                        names));
        context.registerBean(
                BulkheadAspect.class,
                () -> new BulkheadAspect(
                        new BulkheadConfigurationProperties(),
                        ThreadPoolBulkheadRegistry.ofDefaults(),
                        bulkheads,
                        List.of(new ReactorBulkheadAspectExt()),
                        fallbacks,
                        names));
        context.registerBean(
                RetryAspect.class,
                () -> new RetryAspect(
                        new RetryConfigurationProperties(),
                        RetryRegistry.ofDefaults(),
                        List.of(new ReactorRetryAspectExt()),
                        fallbacks,
                        names,
                        null));
    }

    @Override
    long successes(AnnotationConfigApplicationContext context, String name) {
        return context.getBean(CircuitBreakerRegistry.class)
                .circuitBreaker(name)
                .getMetrics()
                .getNumberOfSuccessfulCalls();
    }

    static Map<Workload, Supplier<Runnable>> all() {
        var calls = new Resilience4jCalls().of(EnumSet.range(Workload.PLAIN, Workload.LAYERED_MONO));
        calls.remove(Workload.SUSPEND); // Its aspects do not wait for a suspend function.
        var breaker = CircuitBreakerRegistry.ofDefaults().circuitBreaker("breaker");
        calls.put(Workload.LAMBDA, () -> () -> expect(LIVE.equals(breaker.executeSupplier(() -> LIVE))));
        calls.put(
                Workload.FUTURE_LAMBDA,
                () -> () -> Results.lateFuture(work -> breaker.executeCompletionStage(() -> work)));
        calls.put(
                Workload.MONO_LAMBDA,
                () -> () -> Results.lateMono(work -> work.transformDeferred(CircuitBreakerOperator.of(breaker))));
        calls.put(Workload.FUTURE_TIMEOUT, () -> {
            TimeLimiter limiter = TimeLimiter.of(Duration.ofSeconds(1));
            var timers = new ScheduledThreadPoolExecutor(1, task -> {
                Thread thread = new Thread(task);
                thread.setDaemon(true);
                return thread;
            });
            timers.setRemoveOnCancelPolicy(true);
            return () -> Results.lateFuture(work -> limiter.executeCompletionStage(timers, () -> work));
        });
        // Its cheapest form: the caller reports a duration of zero, and reads no clock.
        calls.put(Workload.BREAKER, () -> () -> {
            expect(breaker.tryAcquirePermission());
            breaker.onSuccess(0, TimeUnit.NANOSECONDS);
        });
        calls.put(Workload.ADMIT, () -> {
            var limiter = RateLimiterRegistry.of(OPEN).rateLimiter("limit");
            return () -> expect(limiter.acquirePermission());
        });
        calls.put(Workload.REFUSE, () -> {
            var limiter = RateLimiterRegistry.of(EXHAUSTED).rateLimiter("limit");
            expect(limiter.acquirePermission());
            return () -> expect(!limiter.acquirePermission());
        });
        calls.put(Workload.ONE_KEY, () -> keyed(1));
        calls.put(Workload.MILLION_KEYS, () -> keyed(UserKeys.MILLION));
        return calls;
    }

    private static Runnable keyed(int keys) {
        var limiters = RateLimiterRegistry.of(keys == 1 ? OPEN : limit(Library.PER_KEY, Duration.ofMinutes(1)));
        return UserKeys.ask(keys, key -> limiters.rateLimiter(key).acquirePermission());
    }
}
