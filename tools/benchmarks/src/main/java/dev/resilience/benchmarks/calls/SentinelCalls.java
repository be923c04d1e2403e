package dev.resilience.benchmarks.calls;

import static dev.resilience.benchmarks.calls.Calls.expect;
import static dev.resilience.benchmarks.calls.Library.UNREACHED_RATE;

import com.alibaba.csp.sentinel.annotation.SentinelResource;
import com.alibaba.csp.sentinel.annotation.aspectj.SentinelResourceAspect;
import com.alibaba.csp.sentinel.slots.block.BlockException;
import com.alibaba.csp.sentinel.slots.block.RuleConstant;
import com.alibaba.csp.sentinel.slots.block.degrade.DegradeRule;
import com.alibaba.csp.sentinel.slots.block.degrade.DegradeRuleManager;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRuleManager;
import com.alibaba.csp.sentinel.slots.clusterbuilder.ClusterBuilderSlot;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Sentinel, with a flow rule and a degrade rule for each resource. Its annotation does not wait for a future or a publisher. */
final class SentinelCalls extends AnnotatedCalls {
    private SentinelCalls() {
        super(
                Annotated.class,
                "@com.alibaba.csp.sentinel.annotation.SentinelResource(\"%1$s\")",
                UndeclaredThrowableException.class);
    }

    public static class Annotated extends Service {
        @Override
        @SentinelResource("plain")
        public String plain() {
            return super.plain();
        }

        @Override
        @SentinelResource("exhausted")
        public String exhausted() {
            return super.exhausted();
        }

        @Override
        @SentinelResource(value = "broken", blockHandler = "fallback")
        public String broken() {
            return super.broken();
        }

        public String fallback(BlockException open) {
            return FALLBACK;
        }
    }

    @Override
    void configure(AnnotationConfigApplicationContext context) {
        System.setOut(new PrintStream(OutputStream.nullOutputStream())); // Its banner would land in the table.
        context.register(SentinelResourceAspect.class);
        List<String> names = Stream.concat(
                        Stream.of("plain", "exhausted", "broken"),
                        IntStream.range(0, ManyMethods.COUNT).mapToObj(ManyMethods::nameOf))
                .toList();
        FlowRuleManager.loadRules(names.stream()
                .map(name -> new FlowRule(name).setCount(name.equals("exhausted") ? 0 : UNREACHED_RATE))
                .toList());
        DegradeRuleManager.loadRules(names.stream()
                .map(name -> new DegradeRule(name)
                        .setGrade(RuleConstant.DEGRADE_GRADE_EXCEPTION_RATIO)
                        .setCount(0.5)
                        .setTimeWindow(3600))
                .toList());
    }

    @Override
    long successes(AnnotationConfigApplicationContext context, String name) {
        expect(FlowRuleManager.hasConfig(name) && DegradeRuleManager.hasConfig(name));
        var node = ClusterBuilderSlot.getClusterNode(name);
        return node == null ? 0 : node.totalSuccess();
    }

    static Map<Workload, Supplier<Runnable>> all() {
        return new SentinelCalls()
                .of(EnumSet.of(Workload.PLAIN, Workload.MANY_METHODS, Workload.REFUSED, Workload.FALLBACK));
    }
}
