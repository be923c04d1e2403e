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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.Stream;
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
    private final StaleValues staleValues;
    private final Switches switches;
    private final Admission admission;
    private volatile boolean hasWrites;

    public Feature(Engine engine, String name, Map<String, Stated> stated, Switches switches, Admission admission) {
        super(engine, Kind.FEATURE, name, SCHEMA, stated);
        this.switches = switches;
        this.admission = admission;
        this.staleValues = new StaleValues(engine.time(), switches.staleBudget());
        engine.onClose(staleValues::close);
    }

    /** A fallback for a lambda whose guards include no feature. */
    public static Policy.Placed plainFallback(Engine engine, Site site) {
        Function<Call, @Nullable Work> fallback = site.fallback(null);
        Permit permit = call -> {
            Work work = mayGiveWay(engine, call, Priority.P2) ? fallback.apply(call) : null;
            if (work == null) {
                return Decision.DONE;
            }
            DegradationScope.markAround(call);
            return new Decision.Instead(work);
        };
        return new Policy.Placed(Kind.FEATURE, 0, call -> permit);
    }

    @Override
    public List<Policy.Placed> bind(FeatureSettings own, Site site) {
        if (own.writes()) {
            hasWrites = true;
        }
        Function<Call, @Nullable Work> fallback = site.fallback(own.fallback());
        Duration maxAge = own.stale();
        StalePolicy keeper =
                maxAge == null ? null : new StalePolicy(key(), staleValues, engine.host(), own, maxAge, site);
        Stream<Policy.Placed> always = Stream.of(
                new Policy.Placed(kind(), 0, substitute(keeper, fallback)),
                new Policy.Placed(kind(), 1, engine.traffic()),
                new Policy.Placed(kind(), 1, call -> gate(call, own.writes())),
                admission.meter());
        return (keeper == null ? always : Stream.concat(always, Stream.of(keeper.attemptWatcher()))).toList();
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

    private Policy substitute(@Nullable StalePolicy keeper, Function<Call, @Nullable Work> fallback) {
        Permit withoutStale = call -> release(call, null, fallback);
        if (keeper == null) {
            return call -> withoutStale;
        }
        return call -> {
            StalePolicy.Lookup lookup = keeper.begin(call);
            if (lookup == null) {
                return withoutStale;
            }
            return (Permit) ended -> {
                lookup.end(ended);
                return release(ended, lookup, fallback);
            };
        };
    }

    private Decision release(Call call, StalePolicy.@Nullable Lookup lookup, Function<Call, @Nullable Work> fallback) {
        if (call.outcome() == Outcome.SUCCESS || call.outcome() == Outcome.BUSINESS) {
            served.increment();
            return Decision.DONE;
        }
        if (mayGiveWay(engine, call, settings().priority())) {
            Work kept = lookup == null ? null : lookup.substitute();
            if (kept != null) {
                gaveWay(call, stale, "stale value");
                return new Decision.Instead(kept);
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
        if (call.outcome() == Outcome.REFUSED) {
            // The caller may catch the refusal, and go on without this feature's part.
            switches.tracker().record(call);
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
        switches.tracker().record(call);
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
