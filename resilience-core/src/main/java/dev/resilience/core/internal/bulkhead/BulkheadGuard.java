package dev.resilience.core.internal.bulkhead;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.internal.gate.Gate;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A bulkhead: it gives each call a slot, a place in the queue, or a refusal. */
public final class BulkheadGuard extends NamedGuard<BulkheadSettings> {

    private final LongAdder admitted = counter("admitted");
    private final LongAdder refused = counter("refused");
    private final Slots slots;

    private BulkheadGuard(GuardKind.Definition definition) {
        super(definition);
        slots = new Slots(settings().limit());
    }

    @Override
    protected List<Policy.Placed> policies(BulkheadSettings own, CallSite site) {
        Function<Call, @Nullable String> key = Keys.compile(own.per(), site, engine.host());
        return List.of(new Policy.Placed(
                Kind.BULKHEAD,
                0,
                call -> acquire(
                        call, own.per() == null ? null : CallState.of(call).keyBy(key))));
    }

    private Decision acquire(Call call, @Nullable String key) {
        Slots.KeyGate gate = slots.open(key);
        if (gate.tryEnter(0)) {
            return admit(call, gate);
        }
        long wait = enforcer.isEnforcing() ? call.limitWait(settings().maxWait().toNanos()) : 0;
        Gate.Waiter waiter = wait == 0 ? null : gate.tryJoin(Objects.requireNonNullElse(call.priority(), Priority.P1));
        if (waiter == null) {
            return full(gate);
        }
        return new Decision.Wait(
                wait, waiter.signal, () -> gate.endWait(waiter) ? admit(call, gate) : full(gate), () -> {
                    if (gate.endWait(waiter)) {
                        gate.release();
                    }
                    return full(gate);
                });
    }

    private Decision full(Slots.KeyGate gate) {
        gate.close();
        return refuse(refused, new BulkheadFullException(name()));
    }

    private Permit admit(Call admittedCall, Slots.KeyGate gate) {
        admitted.increment();
        admittedCall.watchWork();
        return new Permit() {
            @Override
            public Decision release(Call call) {
                call.whenWorkEnds(() -> {
                    gate.release();
                    gate.close();
                });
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

    /** Makes this kind known to the engine. */
    public static final class Registration extends GuardKind {
        public Registration() {
            super(Kind.BULKHEAD.key(), BulkheadSettings.class, BulkheadGuard::new);
        }
    }
}
