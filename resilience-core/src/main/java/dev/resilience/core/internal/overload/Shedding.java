package dev.resilience.core.internal.overload;

import dev.resilience.core.Event;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Schema;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Connects guarded calls, the setting and the listeners to the service's one {@link Shedder}. */
public final class Shedding extends LiveSettings<SheddingSettings> implements OverloadControl {
    public static final String KEY = "shedding";

    private static final long RETRY_AFTER_NANOS = 1_000_000_000;

    private final Engine engine;
    private final Shedder shedder;
    private volatile boolean prioritized;

    public Shedding(Engine engine) {
        super(engine::publish, KEY, new Schema<>(SheddingSettings.class), Map.of());
        this.engine = engine;
        shedder = new Shedder(engine.time().nanos(), this::announce);
    }

    @Override
    public Admission admission(String name, Enforcer enforcer, LongAdder shed) {
        return new Gate(name, enforcer.and(this::mode), shed);
    }

    @Override
    public void expectPriorities() {
        prioritized = true;
    }

    @Override
    public boolean inUse() {
        return prioritized && mode() != Mode.OFF;
    }

    @Override
    public void watch(Executor executor) {
        shedder.watch(executor, engine.time()::nanos);
    }

    @Override
    public Status status() {
        return mode() == Mode.OFF ? Status.NONE : shedder.overload(engine.time().nanos());
    }

    private void announce(Status overload) {
        String shadow = mode() == Mode.SHADOW ? " (shadow mode: nothing is refused)" : "";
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
        for (CallState outer = CallState.of(call).parent(); outer != null; outer = outer.parent()) {
            if (outer.ticket() instanceof Ticket ticket) {
                return ticket;
            }
        }
        return null;
    }

    private final class Gate implements Admission, Policy, Permit {
        private final Route route;
        private final String name;
        private final Enforcer enforcer;
        private final LongAdder shed;

        Gate(String name, Enforcer enforcer, LongAdder shed) {
            this.route = shedder.route(name);
            this.name = name;
            this.enforcer = enforcer;
            this.shed = shed;
        }

        @Override
        public Decision admit(Call call, Priority priority) {
            if (mode() == Mode.OFF
                    || shedder.hasRoom(route)
                    || !shedder.sheds(
                            route,
                            rankOf(call, priority),
                            enclosing(call),
                            originOf(call),
                            call.holdsThread(),
                            engine.time().nanos())) {
                return Decision.PASS;
            }
            return enforcer.refuse(shed, new OverloadedException(name, call.rank(priority), RETRY_AFTER_NANOS));
        }

        @Override
        public Policy.Placed meter() {
            return new Policy.Placed(Policy.Placed.METER, this);
        }

        @Override
        public Decision acquire(Call asking) {
            CallState call = CallState.of(asking);
            long now = engine.time().nanos();
            call.addSpent(-now);
            if (mode() != Mode.OFF) {
                call.setTicket(shedder.start(route, call.priority() != null, enclosing(call), now));
            }
            return this;
        }

        @Override
        public Decision release(Call ended) {
            CallState call = CallState.of(ended);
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
