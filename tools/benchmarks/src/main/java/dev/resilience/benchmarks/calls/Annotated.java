package dev.resilience.benchmarks.calls;

import com.alibaba.csp.sentinel.annotation.SentinelResource;
import com.alibaba.csp.sentinel.annotation.aspectj.SentinelResourceAspect;
import com.alibaba.csp.sentinel.slots.block.BlockException;
import com.alibaba.csp.sentinel.slots.block.RuleConstant;
import com.alibaba.csp.sentinel.slots.block.degrade.DegradeRule;
import com.alibaba.csp.sentinel.slots.block.degrade.DegradeRuleManager;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRuleManager;
import com.alibaba.csp.sentinel.slots.clusterbuilder.ClusterBuilderSlot;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.observe.GuardMeters;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.ratelimiter.RateLimiterRegistry;
import io.github.resilience4j.ratelimiter.annotation.RateLimiter;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerAspect;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfigurationProperties;
import io.github.resilience4j.spring6.fallback.FallbackDecorators;
import io.github.resilience4j.spring6.fallback.FallbackExecutor;
import io.github.resilience4j.spring6.ratelimiter.configure.RateLimiterAspect;
import io.github.resilience4j.spring6.ratelimiter.configure.RateLimiterConfigurationProperties;
import io.github.resilience4j.spring6.spelresolver.DefaultSpelResolver;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/**
 * A bean's method under each library's annotations, with default settings. Only ours has meters. An unguarded method
 * would succeed too, so each set-up first makes one call and finds it in its library's counts.
 */
public class Annotated {
    private static final String LIVE = "live";
    private static final String FALLBACK = "fallback";

    @EnableAspectJAutoProxy(proxyTargetClass = true)
    static class Proxies {}

    private static AnnotationConfigApplicationContext context(
            Class<?> service, Consumer<AnnotationConfigApplicationContext> more) {
        var context = new AnnotationConfigApplicationContext();
        context.register(Proxies.class, service);
        more.accept(context);
        context.refresh();
        return context;
    }

    public record Order(long userId) {}

    public static class OurService {
        @RateLimited(name = "live", rate = Core.PLENTY + "/s")
        @CircuitBreaker(name = "live")
        public String live() {
            return LIVE;
        }

        @Degradable(fallback = "instead")
        @RateLimited(name = "broken", rate = Core.PLENTY + "/s")
        @CircuitBreaker(name = "broken", openFor = "1h")
        public String broken() {
            throw new IllegalStateException();
        }

        public String instead(CircuitOpenException open) {
            return FALLBACK;
        }

        @Degradable(name = "all", priority = Priority.P1)
        @RateLimited(name = "all", rate = Core.PLENTY + "/s", per = "#order.userId")
        @CircuitBreaker(name = "all")
        @Timeout(name = "all", duration = "1s")
        public String allFour(Order order) {
            return LIVE;
        }
    }

    @State(Scope.Benchmark)
    public static class Ours {
        private final AnnotationConfigApplicationContext context =
                context(OurService.class, more -> more.register(ResilienceAutoConfiguration.class));
        final OurService service = context.getBean(OurService.class);
        final Order[] orders = IntStream.range(0, 1024)
                .mapToObj(user -> new Order(1_000_000L + user))
                .toArray(Order[]::new);
        private final SimpleMeterRegistry meters = new SimpleMeterRegistry();

        public Ours() {
            context.getBean(GuardMeters.class).bindTo(meters);
            open(service::broken);
            service.live();
            service.allFour(orders[0]);
            Calls.expect(counted("live", "admitted", "success")
                    && counted("all", "served", "admitted", "success", "in-time")
                    && meters.get("resilience.rate.limits.keys")
                                    .tag("name", "all")
                                    .gauge()
                                    .value()
                            == 1
                    && context.getBean(Engine.class).overload().inUse());
        }

        private boolean counted(String name, String... outcomes) {
            return Stream.of(outcomes)
                    .allMatch(outcome -> meters.get("resilience.calls")
                                    .tags("name", name, "outcome", outcome)
                                    .functionCounter()
                                    .count()
                            == 1);
        }

        @TearDown
        public void close() {
            context.close();
        }
    }

    public static class Resilience4jService {
        @RateLimiter(name = "live")
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "live")
        public String live() {
            return LIVE;
        }

        @RateLimiter(name = "broken")
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "broken", fallbackMethod = "instead")
        public String broken() {
            throw new IllegalStateException();
        }

        public String instead(CallNotPermittedException open) {
            return FALLBACK;
        }
    }

    @State(Scope.Benchmark)
    public static class Resilience4j {
        private final CircuitBreakerRegistry breakers = CircuitBreakerRegistry.ofDefaults();
        private final RateLimiterRegistry limiters =
                RateLimiterRegistry.of(Core.resilience4jLimit(Core.PLENTY, Duration.ofSeconds(1)));
        final Resilience4jService service = context(Resilience4jService.class, more -> {
                    var names = new DefaultSpelResolver(
                            new SpelExpressionParser(), new DefaultParameterNameDiscoverer(), more);
                    names.setEmbeddedValueResolver(more.getEnvironment()::resolvePlaceholders);
                    var fallbacks = new FallbackExecutor(names, new FallbackDecorators(List.of()));
                    more.registerBean(
                            CircuitBreakerAspect.class,
                            () -> new CircuitBreakerAspect(
                                    new CircuitBreakerConfigurationProperties(),
                                    breakers,
                                    List.of(),
                                    fallbacks,
                                    names));
                    more.registerBean(
                            RateLimiterAspect.class,
                            () -> new RateLimiterAspect(
                                    limiters, new RateLimiterConfigurationProperties(), List.of(), fallbacks, names));
                })
                .getBean(Resilience4jService.class);

        public Resilience4j() {
            open(service::broken);
            service.live();
            Calls.expect(limiters.find("live").isPresent()
                    && breakers.circuitBreaker("live").getMetrics().getNumberOfSuccessfulCalls() == 1);
        }
    }

    public static class SentinelService {
        @SentinelResource("live")
        public String live() {
            return LIVE;
        }

        @SentinelResource(value = "broken", blockHandler = "instead")
        public String broken() {
            throw new IllegalStateException();
        }

        public String instead(BlockException open) {
            return FALLBACK;
        }
    }

    @State(Scope.Benchmark)
    public static class Sentinel {
        final SentinelService service = context(
                        SentinelService.class, more -> more.register(SentinelResourceAspect.class))
                .getBean(SentinelService.class);

        public Sentinel() {
            FlowRuleManager.loadRules(Stream.of("live", "broken")
                    .map(name -> new FlowRule(name).setCount(Core.PLENTY))
                    .toList());
            DegradeRuleManager.loadRules(Stream.of("live", "broken")
                    .map(name -> new DegradeRule(name)
                            .setGrade(RuleConstant.DEGRADE_GRADE_EXCEPTION_RATIO)
                            .setCount(0.5)
                            .setTimeWindow(3600))
                    .toList());
            open(service::broken);
            service.live();
            Calls.expect(FlowRuleManager.hasConfig("live")
                    && DegradeRuleManager.hasConfig("live")
                    && ClusterBuilderSlot.getClusterNode("live").totalSuccess() == 1);
        }
    }

    /** Fails until the breaker opens. Each fallback takes only its library's refusal, so an answer proves the path. */
    private static void open(Supplier<String> broken) {
        for (int i = 0; i < 200; i++) {
            try {
                Calls.expect(FALLBACK.equals(broken.get()));
                return;
            } catch (IllegalStateException stillClosed) {
                // The next call may find it open.
            }
        }
        Calls.expect(false);
    }

    @Benchmark
    public void successOurs(Ours ours) {
        Calls.expect(LIVE.equals(ours.service.live()));
    }

    @Benchmark
    public void successResilience4j(Resilience4j peer) {
        Calls.expect(LIVE.equals(peer.service.live()));
    }

    @Benchmark
    public void successSentinel(Sentinel peer) {
        Calls.expect(LIVE.equals(peer.service.live()));
    }

    @Benchmark
    public void fallbackOurs(Ours ours) {
        Calls.expect(FALLBACK.equals(ours.service.broken()));
    }

    @Benchmark
    public void fallbackResilience4j(Resilience4j peer) {
        Calls.expect(FALLBACK.equals(peer.service.broken()));
    }

    @Benchmark
    public void fallbackSentinel(Sentinel peer) {
        Calls.expect(FALLBACK.equals(peer.service.broken()));
    }

    @Benchmark
    public void allFourOurs(Ours ours) {
        Calls.expect(LIVE.equals(
                ours.service.allFour(ours.orders[ThreadLocalRandom.current().nextInt(ours.orders.length)])));
    }
}
