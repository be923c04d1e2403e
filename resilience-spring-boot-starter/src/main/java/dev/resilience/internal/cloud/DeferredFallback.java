package dev.resilience.internal.cloud;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;
import org.jspecify.annotations.Nullable;

/** Attached to the call of an annotated Feign method. It tells that method's breaker to leave the fallback to the call. */
final class DeferredFallback {
    private final @Nullable String id;
    private volatile boolean expectsBreaker;
    private volatile boolean served;
    private volatile @Nullable Throwable passedOn;

    DeferredFallback(@Nullable String id) {
        this.id = id;
    }

    /** Returns null for any other breaker, such as one that an interceptor, an aspect or the fallback uses. */
    static @Nullable DeferredFallback claim(String id, @Nullable Call around) {
        DeferredFallback deferred = around == null ? null : around.attached(DeferredFallback.class);
        if (deferred == null || !deferred.expectsBreaker || (deferred.id != null && !deferred.id.equals(id))) {
            return null;
        }
        deferred.expectsBreaker = false;
        return deferred;
    }

    Permit beginAttempt() {
        expectsBreaker = true;
        return ended -> {
            expectsBreaker = false;
            return Decision.DONE;
        };
    }

    /** Returns the exception for the breaker to throw instead of serving its fallback. */
    RuntimeException passOn(Throwable error) {
        RuntimeException thrown = CloudFallback.unchecked(error);
        passedOn = thrown;
        return thrown;
    }

    void markServed() {
        served = true;
    }

    /** An exception from other advice, such as validation, was never meant for Feign's fallback. */
    boolean shouldServe(@Nullable Throwable error) {
        return error != null && !served && error.equals(passedOn) && CloudFallback.allowsFallback(error);
    }
}
