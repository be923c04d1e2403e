package dev.resilience.core.internal;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.RefusedException;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CancellationException;

/** The policies of one method or lambda, outermost first. It is built once, so that a call looks nothing up. */
public final class Plan {
    final Engine engine;
    final Policy[] policies;
    /** The depth from which a call can be turned back and still get its fallback. */
    final int pastFallbacks;

    /** Whether the work starts right after its deadline is set, which holds unless a drill can delay it. */
    final boolean startsAtOnce;

    private final List<Class<? extends Throwable>> ignored;

    public Plan(Engine engine, List<Policy.Placed> policies, List<Class<? extends Throwable>> ignored) {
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
        this.ignored = List.copyOf(ignored);
    }

    Outcome classify(Throwable error) {
        if (error instanceof Error) {
            return Outcome.FATAL;
        }
        if (error instanceof RefusedException || (error instanceof DeadlineExceededException late && late.isRemote())) {
            return Outcome.REFUSED;
        }
        if (error instanceof InterruptedException || error instanceof CancellationException) {
            return Outcome.CANCELLED;
        }
        for (Class<? extends Throwable> type : ignored) {
            if (type.isInstance(error)) {
                return Outcome.BUSINESS;
            }
        }
        return engine.host().classify(error);
    }
}
