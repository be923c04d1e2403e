package dev.resilience.benchmarks.calls;

import static dev.resilience.benchmarks.calls.Calls.expect;
import static dev.resilience.benchmarks.calls.Library.SLOTS;
import static dev.resilience.benchmarks.calls.Library.UNREACHED_RATE;
import static dev.resilience.benchmarks.calls.Service.LIVE;

import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Deadline;
import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Priority;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.Resilience;
import dev.resilience.core.reactor.ReactorGuard;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.observe.GuardMeters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** This library, with meters and overload control on. */
final class OurCalls extends AnnotatedCalls {
    private static final String RATE = UNREACHED_RATE + "/s";

    private OurCalls() {
        super(
                Annotated.class,
                "@dev.resilience.annotation.RateLimited(name = \"%1$s\", rate = \"" + RATE + "\")"
                        + " @dev.resilience.annotation.CircuitBreaker(name = \"%1$s\")",
                RateLimitedException.class);
    }

    public static class Annotated extends Service {
        @Override
        @RateLimited(name = "plain", rate = RATE)
        @CircuitBreaker(name = "plain")
        public String plain() {
            return super.plain();
        }

        @Override
        @RateLimited(name = "future", rate = RATE)
        @CircuitBreaker(name = "future")
        public CompletableFuture<String> future(CompletableFuture<String> result) {
            return super.future(result);
        }

        @Override
        @RateLimited(name = "mono", rate = RATE)
        @CircuitBreaker(name = "mono")
        public Mono<String> mono(Mono<String> result) {
            return super.mono(result);
        }

        @Override
        @RateLimited(name = "flux", rate = RATE)
        @CircuitBreaker(name = "flux")
        public Flux<Integer> flux(Flux<Integer> result) {
            return super.flux(result);
        }

        @Override
        @RateLimited(name = "exhausted", rate = "1/d")
        @CircuitBreaker(name = "exhausted")
        public String exhausted() {
            return super.exhausted();
        }

        @Override
        @Degradable(fallback = "fallback")
        @RateLimited(name = "broken", rate = RATE)
        @CircuitBreaker(name = "broken", openFor = "1h")
        public String broken() {
            return super.broken();
        }

        @Override
        @Degradable(fallback = "fallbackMono")
        @RateLimited(name = "broken", rate = RATE)
        @CircuitBreaker(name = "broken", openFor = "1h")
        public Mono<String> brokenMono() {
            return super.brokenMono();
        }

        @Override
        @Degradable(name = "layered", priority = Priority.P1)
        @Retry(name = "layered")
        @Bulkhead(name = "layered", limit = SLOTS)
        @RateLimited(name = "layered", rate = RATE)
        @CircuitBreaker(name = "layered")
        public String layered() {
            return super.layered();
        }

        @Override
        @Degradable(name = "layered", priority = Priority.P1)
        @Retry(name = "layered")
        @Bulkhead(name = "layered", limit = SLOTS)
        @RateLimited(name = "layered", rate = RATE)
        @CircuitBreaker(name = "layered")
        public Mono<String> layeredMono(Mono<String> result) {
            return super.layeredMono(result);
        }

        @Override
        @RateLimited(name = "expressions", rate = RATE, per = "#order.userId")
        @CircuitBreaker(name = "expressions", failWhen = "#result.code >= 500")
        public Reply withExpressions(Order order) {
            return super.withExpressions(order);
        }

        @Override
        @Degradable(stale = "1m", staleScope = "everyone")
        @CircuitBreaker(name = "stale")
        public String withStaleValue(long id) {
            return super.withStaleValue(id);
        }

        public String fallback(CircuitOpenException open) {
            return FALLBACK;
        }

        public Mono<String> fallbackMono(CircuitOpenException open) {
            return Mono.just(FALLBACK);
        }
    }

    @Override
    void configure(AnnotationConfigApplicationContext context) {
        context.register(ResilienceAutoConfiguration.class);
        context.registerBean(
                MeterRegistry.class,
                () -> {
                    MeterRegistry meters = new SimpleMeterRegistry();
                    context.getBean(GuardMeters.class).bindTo(meters);
                    return meters;
                },
                definition -> definition.setLazyInit(true));
    }

    @Override
    long successes(AnnotationConfigApplicationContext context, String name) {
        expect(!name.equals("layered")
                || context.getBean(Engine.class).overload().inUse());
        return (long) context.getBean(MeterRegistry.class)
                .get("resilience.calls")
                .tags("name", name, "outcome", "success")
                .functionCounter()
                .count();
    }

    static Map<Workload, Supplier<Runnable>> all() {
        var calls = new OurCalls().of(EnumSet.range(Workload.PLAIN, Workload.STALE));
        calls.put(Workload.LAMBDA, () -> {
            Guard guard = withBreaker().guard("breaker");
            return () -> expect(LIVE.equals(guard.call(() -> LIVE)));
        });
        calls.put(Workload.FUTURE_LAMBDA, () -> {
            Guard guard = withBreaker().guard("breaker");
            return () -> Results.lateFuture(work -> guard.callAsync(() -> work));
        });
        calls.put(Workload.MONO_LAMBDA, () -> {
            Guard guard = withBreaker().guard("breaker");
            return () -> Results.lateMono(work -> ReactorGuard.mono(guard, () -> work));
        });
        calls.put(Workload.TIMEOUT, () -> {
            Guard guard = timeout();
            return () -> expect(LIVE.equals(guard.call(() -> LIVE)));
        });
        calls.put(Workload.FUTURE_TIMEOUT, () -> {
            Guard guard = timeout();
            return () -> Results.lateFuture(work -> guard.callAsync(() -> work));
        });
        calls.put(Workload.BREAKER, () -> {
            DirectBreaker breaker = withBreaker().breaker("breaker");
            return () -> Objects.requireNonNull(breaker.tryAcquire()).succeeded();
        });
        calls.put(Workload.ADMIT, () -> {
            Limiter limiter = limiter(Map.of("rate", RATE));
            return () -> expect(limiter.tryAcquire());
        });
        calls.put(Workload.REFUSE, () -> {
            Limiter limiter = limiter(Map.of("rate", "1/d"));
            expect(limiter.tryAcquire());
            return () -> expect(!limiter.tryAcquire());
        });
        calls.put(Workload.ONE_KEY, () -> keyed(1));
        calls.put(Workload.MILLION_KEYS, () -> keyed(UserKeys.MILLION));
        return calls;
    }

    private static Resilience withBreaker() {
        Resilience resilience = Resilience.create();
        resilience.define(Kind.CIRCUIT_BREAKER, "breaker", Map.of());
        return resilience;
    }

    private static Guard timeout() {
        Resilience resilience = Resilience.create();
        resilience.define(Kind.TIMEOUT, "timeout", Map.of("duration", "1s"));
        Guard guard = resilience.guard("timeout");
        expect(guard.call(() -> Deadline.current().isPresent()));
        return guard;
    }

    private static Limiter limiter(Map<String, String> settings) {
        Resilience resilience = Resilience.create();
        resilience.define(Kind.RATE_LIMIT, "limit", settings);
        return resilience.limiter("limit");
    }

    /** The table has its default bound, a tenth of a million keys. The peers keep every key. */
    private static Runnable keyed(int keys) {
        Limiter limiter = limiter(Map.of("rate", keys == 1 ? RATE : Library.PER_KEY + "/m"));
        return UserKeys.ask(keys, key -> limiter.tryAcquire(key, 1));
    }
}
