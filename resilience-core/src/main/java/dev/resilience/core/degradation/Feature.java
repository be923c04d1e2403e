package dev.resilience.core.degradation;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Event;
import dev.resilience.core.FeatureOffException;
import dev.resilience.core.Kind;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.Admission;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Request;
import dev.resilience.core.internal.Site;
import dev.resilience.core.internal.Work;
import dev.resilience.core.settings.Mode;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import dev.resilience.core.settings.Values;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A feature is two policies. The outer one turns a refusal or failure into a stale value or a fallback. The inner one,
 * the gate, refuses while a switch says so or the service has no room.
 */
public final class Feature extends NamedPolicy<FeatureSettings> {
    private static final Schema<FeatureSettings> SCHEMA = new Schema<>(FeatureSettings.class);
    private static final long RETRY_SHED_AFTER_NANOS = 1_000_000_000;

    private final LongAdder served = counter("served");
    private final LongAdder off = counter("off");
    private final LongAdder shed = counter("shed");
    private final LongAdder shadowed = counter("shadowed");
    private final LongAdder stale = counter("stale");
    private final LongAdder fellBack = counter("fallback");
    private final LongAdder failed = counter("error");
    private final StaleValues staleValues = new StaleValues();
    private final Switches switches;
    private final Admission admission;
    private volatile boolean hasWrites;

    public Feature(Engine engine, String name, Map<String, Stated> stated, Switches switches, Admission admission) {
        super(engine, Kind.FEATURE, name, SCHEMA, stated);
        this.switches = switches;
        this.admission = admission;
    }

    /** A fallback for a lambda whose guards include no feature. */
    public static Policy.Placed plainFallback(Engine engine, Site site) {
        Function<Call, @Nullable Work> fallback = site.fallback(null);
        Permit permit = call -> {
            Work work = mayGiveWay(engine, call, Priority.P2) ? fallback.apply(call) : null;
            return work == null ? Decision.DONE : new Decision.Instead(work);
        };
        return new Policy.Placed(Kind.FEATURE, 0, call -> permit);
    }

    @Override
    public List<Policy.Placed> bind(FeatureSettings own, Site site) {
        if (own.writes()) {
            hasWrites = true;
        }
        return List.of(
                new Policy.Placed(kind(), 0, substitute(own, site)),
                new Policy.Placed(kind(), 1, engine.traffic()),
                new Policy.Placed(kind(), 1, call -> gate(call, own.writes())),
                admission.meter());
    }

    private Decision gate(Call call, boolean writes) {
        call.setPriority(settings().priority());
        String why = whyOff(writes);
        if (why == null) {
            return admit(call);
        }
        if (settings().mode() == Mode.SHADOW) {
            shadowed.increment();
            return Decision.PASS;
        }
        return refuse(off, new FeatureOffException(name(), why));
    }

    private Decision admit(Call call) {
        FeatureSettings settings = settings();
        if (settings.mode() == Mode.OFF || settings.state() == FeatureSettings.State.ON) {
            return Decision.PASS;
        }
        Admission.Verdict verdict = admission.ask(call, settings.priority());
        if (verdict == Admission.Verdict.SHED && settings.mode() == Mode.ENFORCE) {
            return refuse(
                    shed, new OverloadedException(name(), call.rank(settings.priority()), RETRY_SHED_AFTER_NANOS));
        }
        if (verdict != Admission.Verdict.ADMIT) {
            shadowed.increment();
        }
        return Decision.PASS;
    }

    private @Nullable String whyOff(boolean writes) {
        FeatureSettings settings = settings();
        DegradationSettings all = switches.settings();
        if (settings.mode() == Mode.OFF) {
            return null;
        }
        if (settings.state() == FeatureSettings.State.OFF) {
            return "its own switch is off";
        }
        if (settings.state() == FeatureSettings.State.AUTO && all.switchesOff(settings.priority())) {
            return "the degradation level switches its priority off";
        }
        return writes && all.stopsWrites(settings.priority()) ? "read-only mode stops its writes" : null;
    }

    private Policy substitute(FeatureSettings own, Site site) {
        Function<Call, @Nullable Work> fallback = site.fallback(own.fallback());
        Permit withoutStale = call -> release(call, null, 0, fallback);
        Duration maxAge = own.stale();
        if (maxAge == null) {
            return call -> withoutStale;
        }
        Function<Call, @Nullable Object> audience = audience(own.staleScope());
        Function<Call, @Nullable Object> identity = site.staleKey(own.staleKey());
        return call -> {
            // The key is taken before the call, which may change its arguments.
            Object whose = audience.apply(call);
            Object what = whose == null ? null : identity.apply(call);
            if (what == null) {
                return withoutStale;
            }
            StaleValues.Key key = new StaleValues.Key(whose, what);
            return (Permit) ended -> release(ended, key, maxAge.toNanos(), fallback);
        };
    }

    /** Who a kept value belongs to, or null when that is unknown. */
    private Function<Call, @Nullable Object> audience(FeatureSettings.Scope scope) {
        if (scope == FeatureSettings.Scope.EVERYONE) {
            return call -> scope;
        }
        boolean byUser = scope == FeatureSettings.Scope.USER;
        if (byUser ? !engine.host().knowsUsers() : !engine.host().knowsTenants()) {
            throw new IllegalArgumentException("stale values are kept per " + Values.format(scope)
                    + ", but this application has no way to know its " + Values.format(scope)
                    + "s. If the arguments alone decide"
                    + " the result, set stale-scope (staleScope on the annotation) to \"everyone\".");
        }
        return call -> {
            Request request = call.request();
            String tenant = request == null ? null : request.tenant();
            String user = byUser ? call.user() : null;
            return user == null ? (byUser ? null : tenant) : Arrays.asList(tenant, user);
        };
    }

    private Decision release(
            Call call, StaleValues.@Nullable Key key, long maxAge, Function<Call, @Nullable Work> fallback) {
        if (call.outcome() == Outcome.SUCCESS || call.outcome() == Outcome.BUSINESS) {
            served.increment();
            if (key != null) {
                // After "not found" or "access denied", the old value must not come back.
                staleValues.put(
                        key,
                        call.outcome() == Outcome.SUCCESS
                                ? new StaleValues.Kept(
                                        call.value(), engine.time().nanos())
                                : null);
            }
            return Decision.DONE;
        }
        if (mayGiveWay(engine, call, settings().priority())) {
            StaleValues.Kept kept = key == null ? null : staleValues.get(key);
            if (kept != null && engine.time().nanos() - kept.at() <= maxAge) {
                gaveWay(call, stale, "stale value");
                call.succeed(kept.value());
                return Decision.DONE;
            }
            Work work = fallback.apply(call);
            if (work != null) {
                gaveWay(call, fellBack, "fallback");
                return new Decision.Instead(work);
            }
        }
        if (call.error() instanceof FeatureOffException || call.error() instanceof OverloadedException) {
            markRequest(call);
        }
        if (call.outcome() != Outcome.CANCELLED) {
            failed.increment();
        }
        return Decision.DONE;
    }

    private static boolean mayGiveWay(Engine engine, Call call, Priority priority) {
        boolean wanted = call.outcome() == Outcome.FAILURE
                || (call.outcome() == Outcome.REFUSED
                        && (priority != Priority.P0 || call.cause() instanceof CircuitOpenException));
        // A substitute would let the caller go on to a commit that cannot succeed.
        return wanted && !engine.host().transactionDoomed();
    }

    private void gaveWay(Call call, LongAdder counter, String how) {
        counter.increment();
        markRequest(call);
        engine.publish(Event.Type.DEGRADED, key(), how, call.cause());
    }

    private void markRequest(Call call) {
        Request request = call.request();
        if (request != null) {
            request.degrade(name());
        }
    }

    @Override
    protected void check(FeatureSettings next) {
        Priority now = settings().priority();
        if (now != next.priority() && (now == Priority.P0 || next.priority() == Priority.P0)) {
            throw new IllegalArgumentException(key() + ".priority: the core path, P0, cannot be changed at run time."
                    + " To exempt a feature from the level and from shedding, set its state to on.");
        }
    }

    @Override
    public Map<String, Object> state() {
        boolean enforced = settings().mode() == Mode.ENFORCE;
        String why = whyOff(hasWrites);
        boolean readable = !enforced || whyOff(false) == null;
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("priority", settings().priority().name());
        state.put("state", !readable ? "off" : enforced && why != null ? "read-only" : "on");
        state.put("switch", Values.format(settings().state()));
        state.put("why", why == null ? "no switch stops it" : enforced ? why : "it is in shadow mode, or else " + why);
        state.put("available", readable);
        state.put("writes", hasWrites);
        state.put("staleValues", staleValues.count());
        return state;
    }
}
