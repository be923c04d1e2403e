package dev.resilience.messaging;

import dev.resilience.core.Kind;
import dev.resilience.core.RefusedException;
import dev.resilience.core.breaker.BreakerSettings;
import dev.resilience.core.bulkhead.BulkheadSettings;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.Plan;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.ratelimit.RateLimitSettings;
import dev.resilience.core.settings.Per;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What all deliveries of an application share. */
final class Deliveries {
    private static final Object LISTENER = new Object();
    private static final Object[] NO_ARGUMENTS = {};

    private final Registry registry;
    private final MessagingSettings settings;
    private final Plan unguarded;

    Deliveries(Registry registry, MessagingSettings settings) {
        this.registry = registry;
        this.settings = settings;
        this.unguarded = new Plan(registry.engine(), List.of(), List.of());
    }

    Engine engine() {
        return registry.engine();
    }

    MessagingSettings settings() {
        return settings;
    }

    /** A call with no guards, which stands for a listener as a whole. */
    Call listenerCall() {
        return new Call(unguarded, LISTENER, NO_ARGUMENTS);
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

    private @Nullable Per per(RefusedException refusal) {
        return switch (refusal.reason()) {
            case RATE_LIMITED ->
                settingsOf(Kind.RATE_LIMIT, refusal) instanceof RateLimitSettings limit ? limit.per() : null;
            case BULKHEAD_FULL ->
                settingsOf(Kind.BULKHEAD, refusal) instanceof BulkheadSettings bulkhead ? bulkhead.per() : null;
            case CIRCUIT_OPEN ->
                settingsOf(Kind.CIRCUIT_BREAKER, refusal) instanceof BreakerSettings breaker
                                && breaker.mode() != BreakerSettings.Mode.OPEN
                        ? breaker.per()
                        : null;
            default -> null;
        };
    }

    private @Nullable Object settingsOf(Kind kind, RefusedException refusal) {
        return registry.find(kind, refusal.guard())
                .map(guard -> (Object) guard.settings())
                .orElse(null);
    }
}
