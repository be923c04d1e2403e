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

/** The one place where guards and policies become a plan. */
public final class CompiledPlan implements Plan {
    private static final Object[] NO_ARGUMENTS = {};

    final Engine engine;
    final Policy[] policies;
    private final @Nullable LiveSettings<?>[] owners;

    /** The depth from which a call can be refused and still get its fallback. */
    final int pastFallbacks;

    /** Whether the work starts right after its deadline is set, which holds unless a drill can delay it. */
    final boolean startsAtOnce;

    final boolean hasBreaker;
    final ExceptionRules rules;

    public CompiledPlan(Engine engine, List<NamedGuard.Binding> guards, List<Policy.Placed> others) {
        List<Policy.Placed> all = inOrder(Stream.concat(
                guards.stream()
                        .flatMap(each -> Stream.concat(each.policies().stream(), each.guard().companions().stream())),
                others.stream()));
        this.engine = engine;
        this.policies = all.stream().map(Policy.Placed::policy).toArray(Policy[]::new);
        this.owners = new LiveSettings<?>[all.size()];
        Arrays.setAll(owners, depth -> all.get(depth).owner());
        this.pastFallbacks = (int) all.stream()
                .filter(each -> each.order() <= Policy.Placed.orderOf(Kind.FEATURE))
                .count();
        this.startsAtOnce = all.stream().noneMatch(each -> each.order() == Policy.Placed.INNERMOST);
        this.hasBreaker = guards.stream().anyMatch(each -> each.guard().kind().is(Kind.CIRCUIT_BREAKER));
        this.rules = ExceptionRules.of(
                guards.stream().map(NamedGuard.Binding::settings).toList());
    }

    /** Guards can share a policy, as those of one name share a drill. A call is measured once, however many features it has. */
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
        LiveSettings<?> owner = owners[depth];
        return owner != null && owner.mode() == Mode.OFF ? Decision.PASS : policies[depth].acquire(call);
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
