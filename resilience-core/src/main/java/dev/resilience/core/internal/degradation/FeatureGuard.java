package dev.resilience.core.internal.degradation;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Event;
import dev.resilience.core.FeatureOffException;
import dev.resilience.core.Kind;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Traffic;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Values;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A feature. Its outermost policy turns a refusal or a failure into a stale value or a fallback. Inside that, one
 * policy refuses calls while a switch is off, and another while the service is overloaded.
 */
public final class FeatureGuard extends NamedGuard<FeatureSettings> implements OverloadControl.Feature {

    private final LongAdder served = counter("served");
    private final LongAdder off = counter("off");
    private final LongAdder stale = counter("stale");
    private final LongAdder fellBack = counter("fallback");
    private final LongAdder failed = counter("error");
    private final StaleValues staleValues;
    private final DegradationSwitches switches;
    private final OverloadControl.Admission admission;
    private volatile boolean hasWrites;

    private FeatureGuard(GuardKind.Definition definition) {
        super(definition);
        this.switches = (DegradationSwitches) engine.switches();
        this.admission = engine.overload().admission(name(), name(), enforcer, counter("shed"));
        engine.overload().expectPriorities();
        this.staleValues = new StaleValues(engine.time(), switches.staleBudget());
        engine.onClose(staleValues::close);
    }

    @Override
    protected List<Policy.Placed> policies(FeatureSettings own, CallSite site) {
        if (own.writes()) {
            hasWrites = true;
        }
        Function<Call, @Nullable Work> fallback = site.fallback(own.fallback());
        Duration maxAge = own.stale();
        StalePolicy stalePolicy =
                maxAge == null ? null : new StalePolicy(key(), staleValues, engine, own, maxAge, site);
        Stream<Policy.Placed> always = Stream.of(
                new Policy.Placed(Kind.FEATURE, 0, substitute(stalePolicy, fallback)),
                new Policy.Placed(Kind.FEATURE, 1, engine.traffic().counter()),
                new Policy.Placed(Kind.FEATURE, 1, call -> checkSwitches(call, own.writes())),
                // After a write, a call may be refused only if a fallback is certain to answer it.
                admission.forFeature(
                        this,
                        call -> call.hasWritten()
                                ? hasFallbackForRefusal(call, fallback)
                                : own.fallback() != null || stalePolicy != null || fallback.apply(call) != null));
        return (stalePolicy == null ? always : Stream.concat(always, Stream.of(stalePolicy.invalidationPolicy())))
                .toList();
    }

    private boolean hasFallbackForRefusal(Call call, Function<Call, @Nullable Work> fallback) {
        Call refused = call.fork();
        refused.end(new OverloadedException(name(), priority(), 0), Outcome.REFUSED);
        return priority() != Priority.P0 && fallback.apply(refused) != null;
    }

    /** Fallbacks and stale values still apply when the mode is {@code off}. */
    @Override
    protected boolean actsWhenOff() {
        return true;
    }

    private Decision checkSwitches(Call call, boolean writes) {
        call.setPriority(settings().priority());
        String why = whyOff(writes);
        if (why == null) {
            return Decision.PASS;
        }
        return refuse(off, new FeatureOffException(name(), why));
    }

    @Override
    public Priority priority() {
        return settings().priority();
    }

    @Override
    public void onRefusedEarly(Call call) {
        failed.increment();
        FallbackPolicy.markRequest(this, call);
        Objects.requireNonNull(call.request()).noteFeature(priority(), Traffic.Result.REFUSED);
    }

    @Override
    public boolean isExempt() {
        return mode() == Mode.OFF || settings().state() == FeatureSettings.State.ON;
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

    private Policy substitute(@Nullable StalePolicy stalePolicy, Function<Call, @Nullable Work> fallback) {
        Permit withoutStale = call -> release(call, null, fallback);
        if (stalePolicy == null) {
            return call -> withoutStale;
        }
        return call -> {
            StalePolicy.Lookup lookup = stalePolicy.begin(call);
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
        if (mayDegrade(call)) {
            Work staleValue = lookup == null ? null : lookup.substitute();
            if (staleValue != null) {
                stale.increment();
                FallbackPolicy.markDegraded(engine, this, call);
                engine.publish(Event.Type.DEGRADED, key(), "stale value", call.cause());
                return new Decision.Instead(staleValue);
            }
            Work work = fallback.apply(call);
            if (work != null) {
                fellBack.increment();
                return FallbackPolicy.serve(engine, this, call, work);
            }
        }
        if (call.error() instanceof FeatureOffException || call.error() instanceof OverloadedException) {
            FallbackPolicy.markRequest(this, call);
        }
        if (call.outcome() == Outcome.REFUSED) {
            // The caller may catch the refusal, and continue without this feature.
            engine.host().onDegraded(call);
        }
        if (call.outcome() != Outcome.CANCELLED) {
            failed.increment();
        }
        return Decision.DONE;
    }

    private boolean mayDegrade(Call call) {
        return FallbackPolicy.maySubstitute(engine, call)
                && (call.outcome() == Outcome.FAILURE
                        || priority() != Priority.P0
                        || call.cause() instanceof CircuitOpenException);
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

    /** Makes this kind known to the engine. */
    public static final class Registration extends GuardKind {
        public Registration() {
            super(Kind.FEATURE.key(), FeatureSettings.class, FeatureGuard::new);
        }
    }
}
