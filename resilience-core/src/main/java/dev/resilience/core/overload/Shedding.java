package dev.resilience.core.overload;

import dev.resilience.core.Event;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.Admission;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.Mode;
import dev.resilience.core.settings.Schema;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Connects guarded calls, the setting and the listeners to the service's one {@link Shedder}. */
public final class Shedding extends Tunable<SheddingSettings> {
    public static final String KEY = "shedding";

    private final Shedder shedder;
    private volatile boolean prioritized;

    public Shedding(Engine engine) {
        super(engine, KEY, new Schema<>(SheddingSettings.class), Map.of());
        shedder = new Shedder(engine.time().nanos(), this::announce);
    }

    /** A new kind of work. It is kept for good, so ask once per feature or rule, never once per URL. */
    public Admission admission(String name) {
        return new Gate(shedder.route(name));
    }

    /** Notes that some work has a priority. */
    public void expectPriorities() {
        prioritized = true;
    }

    /** Whether shedding is on, and has work that it could shed. */
    public boolean inUse() {
        return prioritized && settings().mode() != Mode.OFF;
    }

    /** Also sheds when requests queue for this executor, where no guard can see them. It is given empty tasks. */
    public void watch(Executor executor) {
        shedder.watch(executor, engine.time()::nanos);
    }

    public Overload overload() {
        return settings().mode() == Mode.OFF
                ? Overload.NONE
                : shedder.overload(engine.time().nanos());
    }

    private void announce(Overload overload) {
        String shadow = settings().mode() == Mode.SHADOW ? " (shadow mode: nothing is refused)" : "";
        engine.publish(Event.Type.STATE_CHANGED, KEY, overload.describe() + shadow, null);
    }

    /** A P0 call inside admitted work stays P0, whichever tenant it is for. */
    private static Priority rankOf(Call call, Priority priority) {
        Ticket around = priority == Priority.P0 ? enclosing(call) : null;
        return around != null && around.ranked ? priority : call.rank(priority);
    }

    /** A number and not a reference, so that no request is kept alive. That of null is {@link Bursts#NO_ORIGIN}. */
    private static int originOf(Call call) {
        Object request = call.request();
        return System.identityHashCode(request != null ? request : enclosing(call));
    }

    private static @Nullable Ticket enclosing(Call call) {
        for (Call outer = call.parent(); outer != null; outer = outer.parent()) {
            if (outer.ticket() instanceof Ticket ticket) {
                return ticket;
            }
        }
        return null;
    }

    private final class Gate implements Admission, Policy, Permit {
        private final Route route;

        Gate(Route route) {
            this.route = route;
        }

        @Override
        public Verdict ask(Call call, Priority priority) {
            Mode mode = settings().mode();
            if (mode == Mode.OFF
                    || shedder.hasRoom(route)
                    || !shedder.sheds(
                            route,
                            rankOf(call, priority),
                            enclosing(call),
                            originOf(call),
                            call.holdsThread(),
                            engine.time().nanos())) {
                return Verdict.ADMIT;
            }
            return mode == Mode.SHADOW ? Verdict.WOULD_SHED : Verdict.SHED;
        }

        @Override
        public Policy.Placed meter() {
            return new Policy.Placed(Policy.Placed.METER, this);
        }

        @Override
        public Decision acquire(Call call) {
            long now = engine.time().nanos();
            call.addSpent(-now);
            if (settings().mode() != Mode.OFF) {
                call.setTicket(shedder.start(route, call.priority() != null, enclosing(call), now));
            }
            return this;
        }

        @Override
        public Decision release(Call call) {
            boolean answered = call.outcome() == Outcome.SUCCESS || call.outcome() == Outcome.BUSINESS;
            long now = engine.time().nanos();
            call.addSpent(now);
            if (call.ticket() instanceof Ticket ticket) {
                ticket.finish(answered, now);
            }
            return Decision.DONE;
        }
    }
}
