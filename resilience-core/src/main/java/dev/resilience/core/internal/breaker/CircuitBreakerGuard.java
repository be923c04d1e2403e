package dev.resilience.core.internal.breaker;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.internal.keys.KeySummary;
import dev.resilience.core.internal.keys.KeySummary.Step;
import dev.resilience.core.internal.keys.KeyTable;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A circuit breaker: one circuit, or one for each key. Up to {@value #MAX_KEYS} circuits are kept in full. For an
 * evicted circuit, a summary keeps the time at which it opened.
 */
public final class CircuitBreakerGuard extends NamedGuard<BreakerSettings> implements DirectBreaker {
    private static final int MAX_KEYS = 10_000;

    private final LongAdder succeeded = counter("success");
    private final LongAdder failed = counter("failure");
    private final LongAdder slow = counter("slow");
    private final LongAdder ignored = counter("ignored");
    private final LongAdder refused = counter("refused");
    private final Circuit keyless;
    private final KeyTable<Circuit> circuits;

    /**
     * A step's time is when a circuit opened. The summary's clock runs {@link Circuit#retentionNanos} behind, so the
     * step is kept for that long.
     */
    private final KeySummary evicted = new KeySummary();

    private CircuitBreakerGuard(GuardKind.Definition definition) {
        super(definition);
        keyless = new Circuit(this, engine.time());
        circuits = new KeyTable<>(MAX_KEYS, this::restore, Circuit::retentionScore, this::evict);
    }

    private Circuit restore(String key) {
        List<Step> opened = evicted.ownSteps(key, summaryTime());
        return opened.isEmpty()
                ? new Circuit(this, engine.time())
                : new Circuit(this, engine.time(), opened.get(0).until());
    }

    private void evict(String key, Circuit circuit) {
        circuit.openSince().ifPresent(since -> evicted.add(key, new Step(since, 1), summaryTime()));
    }

    private long summaryTime() {
        return engine.time().nanos() - keyless.retentionNanos();
    }

    @Override
    protected List<Policy.Placed> policies(BreakerSettings own, CallSite site) {
        Function<Call, @Nullable String> key = Keys.compile(own.per(), site, engine.host());
        return List.of(new Policy.Placed(
                Kind.CIRCUIT_BREAKER,
                0,
                own.per() == null
                        ? call -> acquire(call, keyless)
                        : call -> acquire(call, circuit(CallState.of(call).keyBy(key)))));
    }

    private Circuit circuit(@Nullable String key) {
        return key == null ? keyless : circuits.get(key);
    }

    private Decision acquire(Call call, Circuit circuit) {
        BreakerSettings settings = settings();
        if (settings.mode() == BreakerSettings.Mode.OPEN) {
            return refuse(refused, new CircuitOpenException(name(), 0));
        }
        long openNanos =
                circuit.isOpen() ? circuit.openNanosAfter(CallState.of(call).admissionTime()) : 0;
        Permit permit = openNanos > 0 ? null : circuit.acquire();
        if (permit != null) {
            if (settings.slowCall() != null) {
                CallState.of(call).startStopwatch();
            }
            if (permit.isProbe()) {
                call.watchWork();
            }
            return permit;
        }
        return refuse(
                refused,
                new CircuitOpenException(
                        name(),
                        openNanos > 0
                                ? openNanos
                                : circuit.openNanosAfter(engine.time().nanos())));
    }

    @Override
    public @Nullable Attempt tryAcquire() {
        BreakerSettings settings = settings();
        if (settings.mode() == BreakerSettings.Mode.OFF) {
            return CircuitPermit.NONE;
        }
        CircuitPermit permit = settings.mode() == BreakerSettings.Mode.OPEN ? null : keyless.acquire();
        if (permit == null) {
            return enforcer.refuses(refused) ? null : CircuitPermit.NONE;
        }
        if (settings.slowCall() == null) {
            return permit;
        }
        long start = engine.time().nanos();
        return (CircuitPermit) (outcome, unmeasured, cause) ->
                permit.record(outcome, engine.time().nanos() - start, cause);
    }

    /** Counts a success or a failure, and returns whether the call was slow. */
    boolean count(long nanos, boolean hasFailed) {
        Duration threshold = settings().slowCall();
        boolean wasSlow = threshold != null && nanos > threshold.toNanos();
        (hasFailed ? failed : wasSlow ? slow : succeeded).increment();
        return wasSlow;
    }

    void countIgnored() {
        ignored.increment();
    }

    void publishStateChange(String detail, @Nullable Throwable cause) {
        engine.publish(Event.Type.STATE_CHANGED, key(), detail, cause);
    }

    @Override
    protected void apply(BreakerSettings next) {
        keyless.resize(next.window());
        circuits.entries().forEach(entry -> entry.getValue().resize(next.window()));
    }

    @Override
    public Map<String, Object> state() {
        String now = switch (settings().mode()) {
            case OPEN -> "open";
            case OFF -> "off";
            default -> keyless.describe();
        };
        CallCounts.Totals totals = keyless.totals();
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("state", now);
        state.put("open", now.equals("open"));
        state.put("windowCalls", totals.calls());
        state.put("windowFailures", totals.failed());
        state.put("windowSlowCalls", totals.slow());
        state.put("keys", circuits.size());
        state.put(
                "openKeys",
                circuits.entries()
                        .map(Map.Entry::getValue)
                        .filter(each -> each.describe().equals("open"))
                        .count());
        return state;
    }

    /** Makes this kind known to the engine. */
    public static final class Registration extends GuardKind {
        public Registration() {
            super(Kind.CIRCUIT_BREAKER.key(), BreakerSettings.class, CircuitBreakerGuard::new);
        }
    }
}
