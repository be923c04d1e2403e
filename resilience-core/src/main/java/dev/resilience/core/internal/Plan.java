package dev.resilience.core.internal;

import dev.resilience.core.Kind;
import java.util.Comparator;
import java.util.List;

/** The policies of one method or lambda, outermost first. It is built once, so that a call looks nothing up. */
public final class Plan {
    final Engine engine;
    final Policy[] policies;
    /** The depth from which a call can be turned back and still get its fallback. */
    final int pastFallbacks;

    /** Whether the work starts right after its deadline is set, which holds unless a drill can delay it. */
    final boolean startsAtOnce;

    final boolean hasBreaker;
    final ExceptionRules rules;

    public Plan(Engine engine, List<Policy.Placed> policies, List<Class<? extends Throwable>> ignored) {
        this(engine, policies, new ExceptionRules(List.copyOf(ignored), List.of()));
    }

    public Plan(Engine engine, List<Policy.Placed> policies, ExceptionRules rules) {
        this.engine = engine;
        // A call is one piece of work with one ticket, however many features it has.
        List<Policy.Placed> spareMeters = policies.stream()
                .filter(each -> each.order() == Policy.Placed.METER)
                .distinct()
                .skip(1)
                .toList();
        this.policies = policies.stream()
                .filter(each -> !spareMeters.contains(each))
                .distinct() // Guards of one name share one drill.
                .sorted(Comparator.comparingInt(Policy.Placed::order))
                .map(Policy.Placed::policy)
                .toArray(Policy[]::new);
        this.pastFallbacks =
                (int) policies.stream().filter(each -> each.order() <= 0).count();
        this.startsAtOnce = policies.stream().noneMatch(each -> each.order() == Policy.Placed.INNERMOST);
        this.hasBreaker = policies.stream()
                .anyMatch(each -> each.equals(new Policy.Placed(Kind.CIRCUIT_BREAKER, 0, each.policy())));
        this.rules = rules;
    }
}
