package dev.resilience.core.timeout;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Detacher;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Site;
import dev.resilience.core.internal.Span;
import dev.resilience.core.settings.Mode;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Gives each attempt a deadline, which the driver enforces. */
public final class TimeLimit extends NamedPolicy<TimeoutSettings> {
    private static final Schema<TimeoutSettings> SCHEMA = new Schema<>(TimeoutSettings.class);

    private final LongAdder inTime = counter("in-time");
    private final LongAdder timedOut = counter("timed-out");
    private final LongAdder shadowed = counter("shadowed");
    private final LongAdder refused = counter("refused");
    private final Detacher detacher;

    public TimeLimit(Engine engine, String name, Map<String, Stated> stated) {
        super(engine, Kind.TIMEOUT, name, SCHEMA, stated);
        detacher = new Detacher(name);
        engine.onClose(detacher::close);
    }

    @Override
    public List<Policy.Placed> bind(TimeoutSettings own, Site site) {
        return List.of(new Policy.Placed(kind(), 0, this::acquire));
    }

    private Decision acquire(Call call) {
        TimeoutSettings settings = settings();
        if (settings.mode() == Mode.OFF) {
            return Decision.PASS;
        }
        long allowed = settings.duration().toNanos();
        if (settings.mode() == Mode.SHADOW) {
            Span watched = new Span(engine.time(), name(), allowed, false, null);
            return (Permit) ended -> {
                (watched.isExpired() ? shadowed : inTime).increment();
                return Decision.DONE;
            };
        }
        boolean detached = settings.detach() && call.holdsThread();
        if (detached) {
            if (engine.host().inTransaction()) {
                throw new IllegalStateException(key() + ": detach would run this call on another thread, outside its"
                        + " caller's open transaction. Call it before or after that transaction, or remove detach.");
            }
            if (!detacher.take(settings.maxDetached())) {
                return refuse(refused, new BulkheadFullException(name()));
            }
            call.detach(detacher);
        }
        Span outer = call.deadline();
        Span deadline = new Span(engine.time(), name(), allowed, false, outer);
        call.setDeadline(deadline, true);
        return (Permit) ended -> {
            ended.setDeadline(outer, false);
            if (detached) {
                ended.detach(null);
                ended.whenWorkEnds(detacher::give);
            }
            (ended.judgeBy(deadline) ? inTime : timedOut).increment();
            return Decision.DONE;
        };
    }

    @Override
    public Map<String, Object> state() {
        return Map.of("detached", detacher.running());
    }
}
