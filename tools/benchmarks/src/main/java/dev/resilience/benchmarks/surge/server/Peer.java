package dev.resilience.benchmarks.surge.server;

import com.alibaba.csp.sentinel.Entry;
import com.alibaba.csp.sentinel.EntryType;
import com.alibaba.csp.sentinel.SphU;
import com.alibaba.csp.sentinel.slots.block.BlockException;
import com.alibaba.csp.sentinel.slots.block.RuleConstant;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRuleManager;
import com.alibaba.csp.sentinel.slots.system.SystemRule;
import com.alibaba.csp.sentinel.slots.system.SystemRuleManager;
import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limit.FixedLimit;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limit.WindowedLimit;
import com.netflix.concurrency.limits.limiter.AbstractPartitionedLimiter;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Other libraries, each in its usual set-up and tuned to this very pool and load. They sit in a servlet filter and
 * refuse with an empty 429, which is the cheapest that a refusal can be.
 */
public enum Peer {
    NONE("No guard", ""),
    RESILIENCE4J("Resilience4j", "one bulkhead near capacity"),
    RESILIENCE4J_TUNED("Resilience4j, tuned", "three bulkheads sized to this load"),
    SENTINEL("Sentinel", "a system rule on threads"),
    SENTINEL_TUNED("Sentinel, tuned", "three rules sized to this pool"),
    NETFLIX("Netflix concurrency-limits", "Gradient2, partitioned by hand"),
    NETFLIX_TUNED("Netflix, tuned", "a fixed limit sized to this load");

    private final String library;
    private final String setUp;

    Peer(String library, String setUp) {
        this.library = library;
        this.setUp = setUp;
    }

    public String library() {
        return library;
    }

    public String setUp() {
        return setUp;
    }

    private interface Gate {
        /** What to run when the request has ended, or nothing if it is refused. */
        Optional<Runnable> enter(String path);
    }

    Filter filter() {
        Gate gate = gate();
        return (request, response, chain) -> {
            String path = ((HttpServletRequest) request).getRequestURI();
            Optional<Runnable> exit = path.equals("/ping") ? Optional.of(() -> {}) : gate.enter(path);
            if (exit.isEmpty()) {
                ((HttpServletResponse) response).setStatus(429);
                return;
            }
            try {
                chain.doFilter(request, response);
            } finally {
                exit.get().run();
            }
        };
    }

    private Gate gate() {
        return switch (this) {
            case NONE -> path -> Optional.of(() -> {});
            case RESILIENCE4J -> bulkhead(20);
            case RESILIENCE4J_TUNED -> {
                // Any more for P2 and P3, and they take connections that P0 and P1 need.
                Gate important = bulkhead(150);
                Map<String, Gate> others = Map.of("/p2", bulkhead(3), "/p3", bulkhead(1));
                yield path -> others.getOrDefault(path, important).enter(path);
            }
            case SENTINEL -> {
                SystemRule rule = new SystemRule();
                rule.setMaxThread(20);
                SystemRuleManager.loadRules(List.of(rule));
                yield path -> sentinel(path, EntryType.IN);
            }
            case SENTINEL_TUNED -> {
                FlowRuleManager.loadRules(
                        List.of(whilePoolBelow("/p1", 40), whilePoolBelow("/p2", 12), whilePoolBelow("/p3", 10)));
                yield path -> sentinel(path, EntryType.IN)
                        .flatMap(route -> sentinel("pool", EntryType.OUT).map(pool -> () -> {
                            pool.run();
                            route.run();
                        }));
            }
            case NETFLIX -> partitioned(WindowedLimit.newBuilder().build(Gradient2Limit.newDefault()));
            // A partition's share is safe from chance only if the limit is large. This one still answers within 1 s.
            case NETFLIX_TUNED -> partitioned(FixedLimit.of(150));
        };
    }

    private static Gate bulkhead(int calls) {
        Bulkhead bulkhead = Bulkhead.of(
                "surge", BulkheadConfig.custom().maxConcurrentCalls(calls).build());
        return path -> bulkhead.tryAcquirePermission() ? Optional.of(bulkhead::onComplete) : Optional.empty();
    }

    private static FlowRule whilePoolBelow(String path, int threads) {
        return new FlowRule(path)
                .setGrade(RuleConstant.FLOW_GRADE_THREAD)
                .setStrategy(RuleConstant.STRATEGY_RELATE)
                .setRefResource("pool")
                .setCount(threads);
    }

    private static Optional<Runnable> sentinel(String resource, EntryType type) {
        try {
            Entry entry = SphU.entry(resource, type);
            return Optional.of(entry::exit);
        } catch (BlockException e) {
            return Optional.empty();
        }
    }

    private static Gate partitioned(Limit limit) {
        Limiter<String> limiter = new Partitions()
                .limit(limit)
                .partitionResolver(path -> path)
                .partition("/p0", 0.6)
                .partition("/p1", 0.4)
                .build();
        return path -> limiter.acquire(path).map(listener -> listener::onSuccess);
    }

    private static final class Partitions extends AbstractPartitionedLimiter.Builder<Partitions, String> {
        @Override
        protected Partitions self() {
            return this;
        }
    }
}
