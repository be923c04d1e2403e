package dev.resilience.benchmarks.surge.server;

import com.alibaba.csp.sentinel.Entry;
import com.alibaba.csp.sentinel.EntryType;
import com.alibaba.csp.sentinel.SphU;
import com.alibaba.csp.sentinel.slots.block.BlockException;
import com.alibaba.csp.sentinel.slots.block.RuleConstant;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRuleManager;
import com.alibaba.csp.sentinel.slots.block.flow.param.ParamFlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.param.ParamFlowRuleManager;
import com.alibaba.csp.sentinel.slots.system.SystemRule;
import com.alibaba.csp.sentinel.slots.system.SystemRuleManager;
import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limit.FixedLimit;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limit.WindowedLimit;
import com.netflix.concurrency.limits.limiter.AbstractPartitionedLimiter;
import com.netflix.concurrency.limits.limiter.BlockingLimiter;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.ratelimiter.RateLimiter;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * How each of the other libraries is set up for each shape, with its capacity and its load known in advance. Most
 * set-ups would fail on another shape. The reasoning is the same for all three:
 *
 * <ul>
 *   <li>In a surge, P2 and P3 get just enough to keep the bottleneck busy.
 *   <li>Where threads are the bottleneck, they leave room for the 80 that P0 and P1 need, and some to refuse with.
 *   <li>A flooded resource or row admits twice what it runs at a time, so that it never idles.
 *   <li>A flooding endpoint, user or job gets no more than the 4 connections that calm traffic leaves free.
 *   <li>A purchase is refused only at its first step, which admits 80 a second of the 83 that fit.
 *   <li>Bursts fit, so they need no limit.
 * </ul>
 */
final class Peer {
    private static final Set<String> SURGE_PATHS = Set.of("/p0", "/p1", "/p2", "/p3");
    private static final Duration JOB_WAIT = Duration.ofMinutes(1);

    private Peer() {}

    static Gate setUp(Guard guard, String shape) {
        return switch (guard) {
            case STARTER, NONE -> Gate.OPEN;
            case RESILIENCE4J -> resilience4j(shape);
            case SENTINEL -> sentinel(shape);
            case NETFLIX -> netflix(shape);
            case RESILIENCE4J_USUAL -> bulkhead(20);
            case SENTINEL_USUAL -> systemRule(20);
            case NETFLIX_USUAL -> gradient();
        };
    }

    private static Gate resilience4j(String shape) {
        return Gate.byPath(
                switch (shape) {
                    case "cpu-bound" -> Map.of("/p2", bulkhead(1), "/p3", bulkhead(1));
                    case "small" -> {
                        Gate shared = bulkhead(1);
                        yield Map.of("/p2", shared, "/p3", shared);
                    }
                    case "threads" -> Map.of("/p2", bulkhead(60), "/p3", bulkhead(20));
                    case "second-resource", "second-pool" -> Map.of("/report", bulkhead(4));
                    case "hot-row" -> Map.of("/hot-item", bulkhead(2));
                    case "unmarked" -> Map.of("/unmarked", bulkhead(3));
                    case "heavy-user" -> Map.of("/p2", perUser(() -> bulkhead(3)));
                    case "job" -> Map.of(Job.ITEM, bulkhead(4, JOB_WAIT));
                    case "purchases" -> Map.of("/cart", rateLimiter(8, Duration.ofMillis(100)));
                    case "bursts" -> Map.of();
                    default -> {
                        Gate important = bulkhead(150);
                        yield Map.of("/p0", important, "/p1", important, "/p2", bulkhead(3), "/p3", bulkhead(1));
                    }
                });
    }

    private static Gate sentinel(String shape) {
        return switch (shape) {
            case "cpu-bound" -> whileBottleneckBelow(40, 3, 2, Peer::entry);
            case "small" -> whileBottleneckBelow(12, 2, 1, Peer::entry);
            case "threads" -> whileBottleneckBelow(190, 100, 80, Peer::entry);
            case "second-resource", "second-pool" -> flowRule(threads("/report", 4));
            case "hot-row" -> flowRule(threads("/hot-item", 2));
            case "unmarked" -> flowRule(threads("/unmarked", 3));
            case "heavy-user" -> hotParameter("/p2", 3);
            case "job" -> flowRule(paced(Job.ITEM, 110, JOB_WAIT));
            case "purchases" -> flowRule(paced("/cart", 80, Duration.ofMillis(100)));
            case "bursts" -> Gate.OPEN;
            case "r2dbc", "webflux" -> whileBottleneckBelow(40, 12, 10, Peer::asyncEntry);
            default -> whileBottleneckBelow(40, 12, 10, Peer::entry);
        };
    }

    private static Gate netflix(String shape) {
        return switch (shape) {
            case "cpu-bound" -> reserved(3, Set.of("/p0", "/p1"), SURGE_PATHS);
            case "small" -> reserved(2, Set.of("/p0", "/p1"), SURGE_PATHS);
            case "threads" -> reserved(100, Set.of("/p0", "/p1"), SURGE_PATHS);
            case "second-resource", "second-pool" -> Gate.byPath(Map.of("/report", limiter(fixed(4))));
            case "hot-row" -> Gate.byPath(Map.of("/hot-item", limiter(fixed(2))));
            case "unmarked" -> Gate.byPath(Map.of("/unmarked", limiter(fixed(3))));
            case "heavy-user" -> Gate.byPath(Map.of("/p2", perUser(() -> limiter(fixed(3)))));
            case "job" -> Gate.byPath(Map.of(Job.ITEM, limiter(BlockingLimiter.wrap(fixed(4), JOB_WAIT))));
            // It has no rate limiter, so a purchase begins when the pool has almost no queue.
            case "purchases" -> reserved(12, Set.of("/address", "/order", "/payment"), Set.of("/cart"));
            case "bursts" -> Gate.OPEN;
            default -> reserved(12, Set.of("/p0", "/p1"), SURGE_PATHS);
        };
    }

    /** It keeps every user's gate. A run has at most a thousand users. */
    private static Gate perUser(Supplier<Gate> gate) {
        Map<String, Gate> gates = new ConcurrentHashMap<>();
        return (path, user) ->
                gates.computeIfAbsent(String.valueOf(user), key -> gate.get()).enter(path, user);
    }

    // Resilience4j

    private static Gate bulkhead(int calls) {
        return bulkhead(calls, Duration.ZERO);
    }

    private static Gate bulkhead(int calls, Duration wait) {
        Bulkhead bulkhead = Bulkhead.of(
                "surge",
                BulkheadConfig.custom()
                        .maxConcurrentCalls(calls)
                        .maxWaitDuration(wait)
                        .build());
        return (path, user) -> bulkhead.tryAcquirePermission() ? Optional.of(bulkhead::onComplete) : Optional.empty();
    }

    private static Gate rateLimiter(int calls, Duration period) {
        RateLimiter limiter = RateLimiter.of(
                "surge",
                RateLimiterConfig.custom()
                        .limitForPeriod(calls)
                        .limitRefreshPeriod(period)
                        .timeoutDuration(Duration.ZERO)
                        .build());
        return (path, user) -> limiter.acquirePermission() ? Gate.ADMITTED : Optional.empty();
    }

    // Sentinel

    private interface Entrance {
        Entry enter(String resource) throws BlockException;

        default Optional<Runnable> tryEnter(String resource) {
            try {
                Entry entry = enter(resource);
                return Optional.of(entry::exit);
            } catch (BlockException e) {
                return Optional.empty();
            }
        }
    }

    private static Entry entry(String resource) throws BlockException {
        return SphU.entry(resource, EntryType.IN);
    }

    private static Entry asyncEntry(String resource) throws BlockException {
        return SphU.asyncEntry(resource, EntryType.IN);
    }

    /** Each priority passes while fewer calls than its number hold or want the bottleneck. P0 always passes. */
    private static Gate whileBottleneckBelow(int p1, int p2, int p3, Entrance entrance) {
        FlowRuleManager.loadRules(List.of(related("/p1", p1), related("/p2", p2), related("/p3", p3)));
        return (path, user) -> !SURGE_PATHS.contains(path)
                ? Gate.ADMITTED
                : entrance.tryEnter(path)
                        .flatMap(route -> entrance.tryEnter("bottleneck").map(bottleneck -> () -> {
                            bottleneck.run();
                            route.run();
                        }));
    }

    private static FlowRule related(String path, int threads) {
        return threads(path, threads).setStrategy(RuleConstant.STRATEGY_RELATE).setRefResource("bottleneck");
    }

    private static FlowRule threads(String path, int threads) {
        return new FlowRule(path).setGrade(RuleConstant.FLOW_GRADE_THREAD).setCount(threads);
    }

    private static FlowRule paced(String path, int perSecond, Duration wait) {
        return new FlowRule(path)
                .setCount(perSecond)
                .setControlBehavior(RuleConstant.CONTROL_BEHAVIOR_RATE_LIMITER)
                .setMaxQueueingTimeMs((int) wait.toMillis());
    }

    private static Gate flowRule(FlowRule rule) {
        FlowRuleManager.loadRules(List.of(rule));
        Entrance entrance = Peer::entry;
        return Gate.byPath(Map.of(rule.getResource(), (path, user) -> entrance.tryEnter(path)));
    }

    private static Gate hotParameter(String limited, int threadsPerUser) {
        ParamFlowRuleManager.loadRules(List.of(new ParamFlowRule(limited)
                .setParamIdx(0)
                .setGrade(RuleConstant.FLOW_GRADE_THREAD)
                .setCount(threadsPerUser)));
        return Gate.byPath(Map.of(limited, (path, user) -> {
            try {
                Entry entry = SphU.entry(path, EntryType.IN, 1, user);
                return Optional.of(() -> entry.exit(1, user));
            } catch (BlockException e) {
                return Optional.empty();
            }
        }));
    }

    private static Gate systemRule(int threads) {
        SystemRule rule = new SystemRule();
        rule.setMaxThread(threads);
        SystemRuleManager.loadRules(List.of(rule));
        Entrance entrance = Peer::entry;
        return (path, user) -> entrance.tryEnter(path);
    }

    // Netflix concurrency-limits

    private static Limiter<String> fixed(int calls) {
        return SimpleLimiter.newBuilder().limit(FixedLimit.of(calls)).build();
    }

    private static Gate limiter(Limiter<String> limiter) {
        return (path, user) -> limiter.acquire(path).map(listener -> listener::onSuccess);
    }

    /**
     * The important paths have a partition as large as the limit, and the others get what it leaves unused. A limit that
     * is small enough to keep the queue short would refuse important calls by chance, so those go on regardless.
     */
    private static Gate reserved(int calls, Set<String> important, Set<String> limited) {
        Gate gate = limiter(new Partitions()
                .limit(FixedLimit.of(calls))
                .partitionResolver(path -> important.contains(path) ? "important" : "other")
                .partition("important", 1)
                .build());
        return (path, user) -> important.contains(path)
                ? gate.enter(path, user).or(() -> Gate.ADMITTED)
                : limited.contains(path) ? gate.enter(path, user) : Gate.ADMITTED;
    }

    private static Gate gradient() {
        return limiter(new Partitions()
                .limit(WindowedLimit.newBuilder().build(Gradient2Limit.newDefault()))
                .partitionResolver(path -> path)
                .partition("/p0", 0.6)
                .partition("/p1", 0.4)
                .build());
    }

    private static final class Partitions extends AbstractPartitionedLimiter.Builder<Partitions, String> {
        @Override
        protected Partitions self() {
            return this;
        }
    }
}
