package dev.resilience.web.rules;

import dev.resilience.core.Event;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.Admission;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Registry;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Automatic shedding for the requests of one rule, as policies. */
final class Admittance {
    private static final long RETRY_AFTER_NANOS = 1_000_000_000;

    private final Engine engine;
    private final String name;
    private final Admission admission;
    private final Policy meter;
    private final LongAdder shed = new LongAdder();
    private final LongAdder shadowed = new LongAdder();

    Admittance(Registry registry, String name) {
        this.engine = registry.engine();
        this.name = name;
        admission = registry.shedding().admission(name);
        meter = admission.meter().policy();
    }

    /** Asks for room, unless the request was already let in at its rank. */
    Decision gate(Call call) {
        Visit visit = Visit.of(call);
        Priority rank = visit.rank();
        if (rank == null || rank == visit.askedAt) {
            return Decision.PASS;
        }
        visit.askedAt = rank;
        call.setPriority(rank);
        Admission.Verdict verdict = admission.ask(call, rank);
        if (verdict != Admission.Verdict.SHED) {
            if (verdict == Admission.Verdict.WOULD_SHED) {
                shadowed.increment();
            }
            return Decision.PASS;
        }
        shed.increment();
        OverloadedException refusal = new OverloadedException(name, rank, RETRY_AFTER_NANOS);
        engine.publish(Event.Type.REFUSED, name, "refused", refusal);
        return new Decision.Refusal(refusal);
    }

    Decision measure(Call call) {
        Permit measuring = (Permit) meter.acquire(call);
        return (Permit) ended -> release(measuring, ended, Visit.of(ended));
    }

    private static Decision release(Permit measuring, Call call, Visit visit) {
        int status = visit.status();
        if (call.error() != null || (status != 429 && status < 500 && !visit.denied)) {
            return measuring.release(call);
        }
        Object value = call.value();
        call.end(new Unanswered(), Outcome.FAILURE);
        measuring.release(call);
        call.succeed(value);
        return Decision.DONE;
    }

    void bindTo(MeterRegistry meters) {
        Map.of("shed", shed, "shadowed", shadowed)
                .forEach((outcome, count) -> FunctionCounter.builder("resilience.calls", count, LongAdder::doubleValue)
                        .tags("kind", "rules", "name", name, "outcome", outcome)
                        .register(meters));
    }

    /** Stands for a reply that says no work was done, and so shows nothing of how long the work takes. */
    private static final class Unanswered extends Exception {

        Unanswered() {
            super(null, null, false, false);
        }
    }
}
