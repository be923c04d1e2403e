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

/** The load-shedding policies for the requests of one rule. */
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

    /** Asks the overload controller for admission, unless the request was already admitted at its priority. */
    Decision gate(Call call) {
        RequestState request = RequestState.of(call);
        Priority rank = request.rank();
        if (rank == null || rank == request.admissionPriority) {
            return Decision.PASS;
        }
        request.admissionPriority = rank;
        call.setPriority(rank);
        return admission.admit(call, rank);
    }

    Decision measure(Call call) {
        Permit measuring = (Permit) meter.acquire(call);
        return (Permit) ended -> release(measuring, ended, RequestState.of(ended));
    }

    private static Decision release(Permit measuring, Call call, RequestState request) {
        int status = request.status();
        if (call.error() != null || (status != 429 && status < 500 && !request.denied)) {
            return measuring.release(call);
        }
        Object value = call.value();
        call.end(new NoWorkDone(), Outcome.FAILURE);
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

    /** Marks a reply that says no work was done. Its latency shows nothing about how long the work takes. */
    private static final class NoWorkDone extends Exception {

        NoWorkDone() {
            super(null, null, false, false);
        }
    }
}
