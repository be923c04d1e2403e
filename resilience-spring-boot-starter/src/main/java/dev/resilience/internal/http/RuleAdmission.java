package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.settings.Mode;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Passes the requests of one rule through overload control. Each route has its own gate for each priority. */
final class RuleAdmission {
    private record Key(
            @Nullable String method,
            @Nullable String pattern,
            @Nullable Priority priority) {}

    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack trace.
    private static final NoWorkDone NO_WORK = new NoWorkDone();

    private final Engine engine;
    private final String name;
    private final Map<Key, OverloadControl.Admission> gates = new ConcurrentHashMap<>();
    private final LongAdder shed = new LongAdder();
    private final Enforcer enforcer;
    private final Map<MeterRegistry, List<Meter>> meters = new ConcurrentHashMap<>();
    private boolean closed;

    RuleAdmission(Engine engine, String name) {
        this.engine = engine;
        this.name = name;
        enforcer = new Enforcer(engine, name, () -> Mode.ENFORCE);
    }

    Decision admit(Call call) {
        RequestState request = RequestState.of(call);
        Priority rank = request.rank();
        request.admissionPriority = rank;
        if (rank != null) {
            call.setPriority(rank);
        }
        if (!engine.overload().inUse()) {
            return Decision.PASS;
        }
        KnownRoutes.Route route = request.expectedRoute;
        Key key = route == null ? new Key(null, null, rank) : new Key(route.method(), route.pattern(), rank);
        OverloadControl.Admission gate = gates.get(key);
        gate = gate != null ? gate : addGate(key);
        request.gate = gate;
        return Permits.wrap(gate.admitRequest(call, rank), permit -> ended -> release(permit, ended, request));
    }

    /** Asks again after authentication, if the tenant has changed the request's priority, or its route is being shed. */
    Decision readmit(Call call) {
        RequestState request = RequestState.of(call);
        if (request.rank() != request.admissionPriority) {
            return admit(call);
        }
        return request.gate == null ? Decision.PASS : request.gate.refuseEarly(call);
    }

    /**
     * A request that matched the rule just before its removal can still arrive here, so a late gate is closed at once.
     */
    private OverloadControl.Admission addGate(Key key) {
        synchronized (gates) {
            OverloadControl.Admission gate = gates.computeIfAbsent(key, this::newGate);
            if (closed) {
                gate.close();
            }
            return gate;
        }
    }

    private OverloadControl.Admission newGate(Key key) {
        String label = key.pattern == null ? name : key.method + " " + key.pattern;
        return engine.overload().admission(name, label, enforcer, shed);
    }

    /** The gate ignores a request that went to another route, and the latency of one that did no work. */
    private static Decision release(Permit permit, Call call, RequestState request) {
        int status = request.status();
        boolean otherRoute = request.unexpectedRoute() != null;
        if (!otherRoute && (call.error() != null || (status < 400 && request.problem == null && !request.denied))) {
            return permit.release(call);
        }
        Object value = call.value();
        Throwable error = call.error();
        Outcome outcome = call.outcome();
        call.end(NO_WORK, otherRoute ? Outcome.CANCELLED : outcomeOf(request, status));
        permit.release(call);
        if (error == null) {
            call.succeed(value);
        } else {
            call.end(error, outcome);
        }
        return Decision.DONE;
    }

    /** The application's own 429 counts as a failure, because an early refusal could have replaced it. */
    private static Outcome outcomeOf(RequestState request, int status) {
        if (request.wasRefused() || request.denied) {
            return Outcome.REFUSED;
        }
        return status == HttpStatus.TOO_MANY_REQUESTS.value() || request.hasFailed()
                ? Outcome.FAILURE
                : Outcome.BUSINESS;
    }

    void bindTo(MeterRegistry registry) {
        List<Meter> registered = meters.computeIfAbsent(registry, absent -> new CopyOnWriteArrayList<>());
        Map.of("shed", shed, "shadowed", enforcer.shadowed())
                .forEach((outcome, count) ->
                        registered.add(FunctionCounter.builder("resilience.calls", count, LongAdder::doubleValue)
                                .tags("kind", "rules", "name", name, "outcome", outcome)
                                .register(registry)));
    }

    /** Removes its gates and its meters. */
    void close() {
        synchronized (gates) {
            closed = true;
            gates.values().forEach(OverloadControl.Admission::close);
        }
        meters.forEach((registry, registered) -> registered.forEach(registry::remove));
    }

    /** Marks a reply that says no work was done. Its latency shows nothing about how long the work takes. */
    private static final class NoWorkDone extends Exception {

        NoWorkDone() {
            super(null, null, false, false);
        }
    }
}
