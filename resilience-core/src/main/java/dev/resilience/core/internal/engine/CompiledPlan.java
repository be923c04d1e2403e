package dev.resilience.core.internal.engine;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Mode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The policies of one call site as arrays, in the form that the drivers run. */
public final class CompiledPlan implements Plan {
    private static final Object[] NO_ARGUMENTS = {};

    final Engine engine;
    final Policy[] policies;
    /** For each policy, the settings whose mode can switch it off, if any. */
    private final @Nullable LiveSettings<?>[] owners;

    /**
     * The number of outer policies that supply fallbacks. A call that is refused further in still gets its fallback.
     */
    final int fallbackDepth;

    /** Whether the work starts right after its deadline is set. That is true unless a drill can delay it. */
    final boolean startsImmediately;

    final boolean hasBreaker;

    final OutcomeRules rules;
    final @Nullable String method;

    public CompiledPlan(Engine engine, List<NamedGuard.Binding> guards, List<Policy.Placed> others) {
        List<Policy.Placed> all = inOrder(Stream.concat(
                guards.stream()
                        .flatMap(each -> Stream.concat(each.policies().stream(), each.guard().companions().stream())),
                others.stream()));
        this.engine = engine;
        this.policies = all.stream().map(Policy.Placed::policy).toArray(Policy[]::new);
        this.owners = new LiveSettings<?>[all.size()];
        Arrays.setAll(owners, depth -> all.get(depth).owner());
        this.fallbackDepth = (int) all.stream()
                .filter(each -> each.order() <= Policy.Placed.orderOf(Kind.FEATURE))
                .count();
        this.startsImmediately = all.stream().noneMatch(each -> each.order() == Policy.Placed.INNERMOST);
        this.hasBreaker = guards.stream().anyMatch(each -> each.guard().kind().is(Kind.CIRCUIT_BREAKER));
        this.rules = new OutcomeRules(engine, guards);
        this.method = null;
    }

    private CompiledPlan(CompiledPlan plan, String method) {
        this.engine = plan.engine;
        this.policies = plan.policies;
        this.owners = plan.owners;
        this.fallbackDepth = plan.fallbackDepth;
        this.startsImmediately = plan.startsImmediately;
        this.hasBreaker = plan.hasBreaker;
        this.rules = plan.rules;
        this.method = method;
    }

    @Override
    public Plan forMethod(String name) {
        return new CompiledPlan(this, name);
    }

    /**
     * Sorts the policies and removes duplicates. Guards can share a policy: for example, guards with the same name
     * share a drill. Only one meter is kept, so that a call with several features is measured once.
     */
    private static List<Policy.Placed> inOrder(Stream<Policy.Placed> policies) {
        List<Policy.Placed> sorted = new ArrayList<>(policies.distinct()
                .sorted(Comparator.comparingInt(Policy.Placed::order))
                .toList());
        sorted.removeAll(sorted.stream()
                .filter(each -> each.order() == Policy.Placed.METER)
                .skip(1)
                .toList());
        return sorted;
    }

    /** Asks one policy, unless its guard is off. */
    Decision acquire(int depth, Call call) {
        LiveSettings<?> settings = owners[depth];
        return settings != null && settings.mode() == Mode.OFF ? Decision.PASS : policies[depth].acquire(call);
    }

    @Override
    public Call newCall(@Nullable Object target, @Nullable Object[] arguments) {
        return new CallState(this, target, arguments);
    }

    @Override
    public Call newCall(@Nullable Object target) {
        return newCall(target, NO_ARGUMENTS);
    }
}
