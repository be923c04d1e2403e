package dev.resilience.internal.messaging;

import dev.resilience.core.Kind;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.settings.Per;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What all deliveries of an application share. */
final class Deliveries {
    private static final Object LISTENER = new Object();

    private final Engine engine;
    private final MessagingSettings settings;
    private final Plan unguarded;

    Deliveries(Engine engine, MessagingSettings settings) {
        this.engine = engine;
        this.settings = settings;
        this.unguarded = engine.plan(List.of(), List.of());
    }

    Engine engine() {
        return engine;
    }

    long now() {
        return engine.time().nanos();
    }

    MessagingSettings settings() {
        return settings;
    }

    /** Creates a call with no guards, which represents the whole run of a listener. */
    Call listenerCall() {
        return unguarded.newCall(LISTENER);
    }

    @SuppressWarnings("ReferenceEquality")
    static boolean isListenerCall(Call call) {
        return call.target() == LISTENER;
    }

    /** Whether the refusal is for this message's key alone, so that the messages behind it might be admitted. */
    boolean isKeyed(RefusedException refusal, Call call) {
        Per per = per(refusal);
        // A listener has no request, so a key that comes from one is the same for all its messages.
        return per != null
                && (per.source() == Per.Source.EXPRESSION || (per.source() == Per.Source.USER && call.user() != null));
    }

    /** The guard's {@code per} setting. It is null for a breaker in the mode {@code open}, which refuses every key. */
    private @Nullable Per per(RefusedException refusal) {
        Kind kind = switch (refusal.reason()) {
            case RATE_LIMITED -> Kind.RATE_LIMIT;
            case BULKHEAD_FULL -> Kind.BULKHEAD;
            case CIRCUIT_OPEN -> Kind.CIRCUIT_BREAKER;
            default -> null;
        };
        NamedGuard<?> guard = kind == null
                ? null
                : engine.find(GuardKind.of(kind), refusal.guard()).orElse(null);
        return guard == null || "open".equals(guard.text("mode"))
                ? null
                : guard.settings().per();
    }
}
