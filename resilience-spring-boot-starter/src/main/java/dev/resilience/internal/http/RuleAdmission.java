package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.Mode;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Automatic shedding for the requests of one rule, as policies. */
final class RuleAdmission {

    private final String name;
    private final OverloadControl.Admission admission;
    private final Policy meter;
    private final LongAdder shed = new LongAdder();
    private final Enforcer enforcer;

    RuleAdmission(Engine engine, String name) {
        enforcer = new Enforcer(engine, name, () -> Mode.ENFORCE);
        this.name = name;
        admission = engine.overload().admission(name, enforcer, shed);
        meter = admission.meter().policy();
    }

    /** Asks for room, unless the request was already let in at its rank. */
    Decision gate(Call call) {
        RequestState visit = RequestState.of(call);
        Priority rank = visit.rank();
        if (rank == null || rank == visit.askedAt) {
            return Decision.PASS;
        }
        visit.askedAt = rank;
        call.setPriority(rank);
        return admission.admit(call, rank);
    }

    Decision measure(Call call) {
        Permit measuring = (Permit) meter.acquire(call);
        return (Permit) ended -> release(measuring, ended, RequestState.of(ended));
    }

    private static Decision release(Permit measuring, Call call, RequestState visit) {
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
        Map.of("shed", shed, "shadowed", enforcer.shadowed())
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
