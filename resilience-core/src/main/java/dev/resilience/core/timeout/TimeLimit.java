package dev.resilience.core.timeout;

import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Site;
import dev.resilience.core.settings.Mode;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Gives each attempt a deadline, which the driver enforces. Whatever comes back after it is a timeout. */
public final class TimeLimit extends NamedPolicy<TimeoutSettings> {
    private static final Schema<TimeoutSettings> SCHEMA = new Schema<>(TimeoutSettings.class);

    private final LongAdder inTime = counter("in-time");
    private final LongAdder timedOut = counter("timed-out");
    private final LongAdder shadowed = counter("shadowed");

    public TimeLimit(Engine engine, String name, Map<String, Stated> stated) {
        super(engine, Kind.TIMEOUT, name, SCHEMA, stated);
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
        Deadline outer = call.deadline();
        if (settings.mode() == Mode.SHADOW) {
            Deadline watched = new Deadline(engine.time(), name(), allowed);
            return (Permit) ended -> {
                (watched.isExpired() ? shadowed : inTime).increment();
                return Decision.DONE;
            };
        }
        if (outer != null && outer.isExpired()) {
            timedOut.increment();
            call.fail(outer.exceeded(null));
            return Decision.DONE;
        }
        Deadline deadline = outer != null && outer.remainingNanos() <= allowed
                ? outer
                : new Deadline(engine.time(), name(), allowed);
        call.setDeadline(deadline, true);
        return (Permit) ended -> {
            ended.setDeadline(outer, false);
            judge(ended, deadline);
            return Decision.DONE;
        };
    }

    private void judge(Call call, Deadline deadline) {
        if (!deadline.isExpired() || call.outcome() == Outcome.BUSINESS || call.outcome() == Outcome.FATAL) {
            inTime.increment();
            return;
        }
        timedOut.increment();
        if (!(call.error() instanceof DeadlineExceededException)) {
            call.fail(deadline.exceeded(call.error()));
        }
    }
}
