package dev.resilience.core.internal.bulkhead;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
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
        return List.of(new Policy.Placed(Kind.BULKHEAD, 0, call -> acquire(call, key.apply(call))));
    }

    private Decision acquire(Call call, @Nullable String key) {
        if (slots.take(key)) {
            return admit(call, key);
        }
        long wait = enforcer.isEnforcing() ? call.limitWait(settings().maxWait().toNanos()) : 0;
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
        admittedCall.watchWork();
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

    /** Makes this kind known to the engine. */
    public static final class Registration extends GuardKind {
        public Registration() {
            super(Kind.BULKHEAD.key(), BulkheadSettings.class, BulkheadGuard::new);
        }
    }
}
