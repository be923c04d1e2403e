package dev.resilience.core.breaker;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.KeySummary;
import dev.resilience.core.internal.KeySummary.Step;
import dev.resilience.core.internal.KeyTable;
import dev.resilience.core.internal.Keys;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Site;
import dev.resilience.core.internal.WorkWatcher;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A circuit breaker: one circuit, or one for each key. Up to {@value #MOST_KEYS} circuits are kept whole. Of an evicted
 * one, a summary keeps when it opened.
 */
public final class Breaker extends NamedPolicy<BreakerSettings> implements DirectBreaker {
    private static final Schema<BreakerSettings> SCHEMA = new Schema<>(BreakerSettings.class);
    private static final int MOST_KEYS = 10_000;

    private final LongAdder succeeded = counter("success");
    private final LongAdder failed = counter("failure");
    private final LongAdder slow = counter("slow");
    private final LongAdder ignored = counter("ignored");
    private final LongAdder refused = counter("refused");
    private final LongAdder shadowed = counter("shadowed");
    private final Circuit shared;
    private final KeyTable<Circuit> circuits;

    /** Its clock runs {@link Circuit#memoryNanos} late, so a step's time is that at which a circuit opened. */
    private final KeySummary evicted = new KeySummary();

    public Breaker(Engine engine, String name, Map<String, Stated> stated) {
        super(engine, Kind.CIRCUIT_BREAKER, name, SCHEMA, stated);
        shared = new Circuit(this, engine.time());
        circuits = new KeyTable<>(MOST_KEYS, this::restore, Circuit::worth, this::evict);
    }

    private Circuit restore(String key) {
        List<Step> opened = evicted.recall(key, summaryTime());
        return opened.isEmpty()
                ? new Circuit(this, engine.time())
                : new Circuit(this, engine.time(), opened.get(0).until());
    }

    private void evict(String key, Circuit circuit) {
        circuit.openSince().ifPresent(since -> evicted.add(key, new Step(since, 1), summaryTime()));
    }

    private long summaryTime() {
        return engine.time().nanos() - shared.memoryNanos();
    }

    @Override
    public List<Policy.Placed> bind(BreakerSettings own, Site site) {
        Function<Call, @Nullable String> key = Keys.compile(own.per(), site, engine.host());
        return List.of(new Policy.Placed(
                kind(),
                0,
                own.per() == null ? call -> acquire(call, shared) : call -> acquire(call, circuit(key.apply(call)))));
    }

    private Circuit circuit(@Nullable String key) {
        return key == null ? shared : circuits.get(key);
    }

    private Decision acquire(Call call, Circuit circuit) {
        BreakerSettings settings = settings();
        if (settings.mode() == BreakerSettings.Mode.OFF) {
            return Decision.PASS;
        }
        if (settings.mode() == BreakerSettings.Mode.OPEN) {
            return refuse(refused, new CircuitOpenException(name(), 0));
        }
        Permit permit = circuit.acquire();
        if (permit != null) {
            if (settings.slowCall() != null) {
                call.startStopwatch();
            }
            if (permit.isProbe()) {
                WorkWatcher.watch(call);
            }
            return permit;
        }
        if (settings.mode() == BreakerSettings.Mode.SHADOW) {
            shadowed.increment();
            return Decision.PASS;
        }
        return refuse(refused, new CircuitOpenException(name(), circuit.retryAfterNanos()));
    }

    @Override
    public @Nullable Attempt tryAcquire() {
        BreakerSettings settings = settings();
        if (settings.mode() == BreakerSettings.Mode.OFF) {
            return Judge.NONE;
        }
        Judge judge = settings.mode() == BreakerSettings.Mode.OPEN ? null : shared.acquire();
        if (judge == null) {
            boolean shadow = settings.mode() == BreakerSettings.Mode.SHADOW;
            (shadow ? shadowed : refused).increment();
            return shadow ? Judge.NONE : null;
        }
        if (settings.slowCall() == null) {
            return judge;
        }
        long start = engine.time().nanos();
        return (Judge)
                (outcome, unknown, cause) -> judge.record(outcome, engine.time().nanos() - start, cause);
    }

    /** Counts a call that is judged, and answers whether it was slow. */
    boolean count(long nanos, boolean hasFailed) {
        Duration threshold = settings().slowCall();
        boolean wasSlow = threshold != null && nanos > threshold.toNanos();
        (hasFailed ? failed : wasSlow ? slow : succeeded).increment();
        return wasSlow;
    }

    void countIgnored() {
        ignored.increment();
    }

    void announce(String detail, @Nullable Throwable cause) {
        engine.publish(Event.Type.STATE_CHANGED, key(), detail, cause);
    }

    @Override
    protected void apply(BreakerSettings next) {
        shared.resize(next.window());
        circuits.entries().forEach(entry -> entry.getValue().resize(next.window()));
    }

    @Override
    public Map<String, Object> state() {
        String now = switch (settings().mode()) {
            case OPEN -> "open";
            case OFF -> "off";
            default -> shared.describe();
        };
        Tally.Totals totals = shared.totals();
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
}
