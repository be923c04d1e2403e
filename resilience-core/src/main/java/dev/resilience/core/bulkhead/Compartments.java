package dev.resilience.core.bulkhead;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.Keys;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Site;
import dev.resilience.core.internal.WorkWatcher;
import dev.resilience.core.settings.Mode;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A bulkhead: it gives each call a slot, a place in the queue, or a refusal. */
public final class Compartments extends NamedPolicy<BulkheadSettings> {
    private static final Schema<BulkheadSettings> SCHEMA = new Schema<>(BulkheadSettings.class);

    private final LongAdder admitted = counter("admitted");
    private final LongAdder refused = counter("refused");
    private final LongAdder shadowed = counter("shadowed");
    private final Slots slots;

    public Compartments(Engine engine, String name, Map<String, Stated> stated) {
        super(engine, Kind.BULKHEAD, name, SCHEMA, stated);
        slots = new Slots(settings().limit());
    }

    @Override
    public List<Policy.Placed> bind(BulkheadSettings own, Site site) {
        Function<Call, @Nullable String> key = Keys.compile(own.per(), site, engine.host());
        return List.of(new Policy.Placed(kind(), 0, call -> acquire(call, key.apply(call))));
    }

    private Decision acquire(Call call, @Nullable String key) {
        BulkheadSettings settings = settings();
        if (settings.mode() == Mode.OFF) {
            return Decision.PASS;
        }
        if (slots.take(key)) {
            return admit(call, key);
        }
        if (settings.mode() == Mode.SHADOW) {
            shadowed.increment();
            return Decision.PASS;
        }
        long wait = call.limitWait(settings.maxWait().toNanos());
        Slots.Waiter waiter =
                wait == 0 ? null : slots.join(key, Objects.requireNonNullElse(call.priority(), Priority.P1));
        if (waiter == null) {
            return full();
        }
        return new Decision.Wait(
                wait, waiter.signal(), () -> slots.leave(key, waiter) ? admit(call, key) : full(), () -> {
                    if (slots.leave(key, waiter)) {
                        slots.release(key);
                    }
                    return full();
                });
    }

    private Decision full() {
        return refuse(refused, new BulkheadFullException(name()));
    }

    private Permit admit(Call admittedCall, @Nullable String key) {
        admitted.increment();
        WorkWatcher.watch(admittedCall);
        return new Permit() {
            @Override
            public Decision release(Call call) {
                call.whenWorkEnds(() -> slots.release(key));
                return DONE;
            }

            @Override
            public boolean spansStream() {
                return true;
            }
        };
    }

    @Override
    protected void apply(BulkheadSettings next) {
        slots.resize(next.limit());
    }

    @Override
    public Map<String, Object> state() {
        return slots.state();
    }
}
