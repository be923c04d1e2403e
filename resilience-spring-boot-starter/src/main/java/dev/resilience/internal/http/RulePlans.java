package dev.resilience.internal.http;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.Policy;
import dev.resilience.internal.context.HandlerRefusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The two plans of one combination of rules.
 *
 * @param before the plan before authentication
 * @param after the plan after authentication
 * @param timed whether a rule's timeout applies
 * @param limitsAfter whether {@code after} contains any limit
 * @param charged the limits in {@code before}
 */
record RulePlans(Plan before, Plan after, boolean timed, boolean limitsAfter, List<RuleSet.Limit> charged) {
    // Timeouts go outside the limits here, because a wait for a permit is part of the request's time.
    private static final int CALLERS_DEADLINE_ORDER = -2;
    private static final int TIMEOUT_ORDER = -1;

    /**
     * Assembles the plans.
     *
     * @param rules the matching rules, with the most specific first
     * @param first the plans that admitted the request before a filter rewrote it, or null if none did
     */
    static RulePlans of(
            HttpRuleDefinitions definitions, Set<RuleSet.Rule> rules, boolean actuator, @Nullable RulePlans first) {
        List<RuleSet.Limit> limits = rules.stream()
                .flatMap(rule -> rule.limits().stream())
                .distinct()
                .toList();
        List<RuleSet.Limit> charged = first != null
                ? first.charged
                : limits.stream().filter(limit -> !limit.needsLogin()).toList();
        List<Policy.Placed> before = new ArrayList<>();
        List<Policy.Placed> after = new ArrayList<>();
        limits.forEach(limit -> (charged.contains(limit) ? before : after).addAll(limit.policies()));
        boolean limitsAfter = !after.isEmpty();
        Stream.of(before, after)
                .filter(policies -> !policies.isEmpty())
                .forEach(policies -> policies.add(HandlerRefusal.LISTENER));

        Optional<Policy.Placed> timeout = rules.stream()
                .flatMap(rule -> Stream.ofNullable(rule.timeout()))
                .findFirst();
        before.add(new Policy.Placed(CALLERS_DEADLINE_ORDER, Permits.heldUntilRequestEnds(RulePlans::callersDeadline)));
        timeout.ifPresent(
                policy -> before.add(policy.wrap(Permits::heldUntilRequestEnds).at(TIMEOUT_ORDER)));

        if (!actuator) {
            RuleAdmission admission =
                    rules.stream().findFirst().map(RuleSet.Rule::admission).orElse(definitions.admissionWithoutRule);
            before.add(new Policy.Placed(Policy.Placed.METER, Permits.heldUntilRequestEnds(admission::admit)));
            after.add(new Policy.Placed(Policy.Placed.METER, Permits.heldUntilRequestEnds(admission::readmit)));
        }
        before.add(new Policy.Placed(Policy.Placed.INNERMOST, RulePlans::joinPlans));
        return new RulePlans(
                definitions.engine.plan(List.of(), before),
                definitions.engine.plan(List.of(), after),
                timeout.isPresent(),
                limitsAfter,
                charged);
    }

    private static Decision callersDeadline(Call call) {
        DeadlineScope deadline = RequestState.of(call).callersDeadline;
        if (deadline == null) {
            return Decision.PASS;
        }
        if (deadline.isExpired()) {
            call.fail(deadline.exceeded(null));
            return Decision.DONE;
        }
        return call.enforce(deadline);
    }

    /**
     * If the plan after authentication refuses, the work never began, so the limits before authentication refund their
     * permits.
     */
    private static Decision joinPlans(Call call) {
        RequestState request = RequestState.of(call);
        request.deadline = call.deadline();
        return (Permit) ended -> {
            Throwable refusal = request.deferredRefusal();
            if (refusal != null) {
                ended.fail(refusal);
            }
            ended.setStarted(ended.started() && refusal == null && !request.denied);
            return Decision.DONE;
        };
    }
}
