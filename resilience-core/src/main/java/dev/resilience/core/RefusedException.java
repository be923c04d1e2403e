package dev.resilience.core;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A guard refused to run a call. Refusals are never retried and never count against a breaker. They can be very
 * frequent, so they have no stack trace and build their message only when asked.
 */
public abstract class RefusedException extends RuntimeException {
    private final String guard;
    private final Reason reason;
    private final long retryAfterNanos;

    /**
     * For a guard of your own, with the reason that is nearest to its own. Override {@link #getMessage}, which clients
     * see. A {@code retryAfterNanos} of 0 means that the time is unknown.
     */
    protected RefusedException(String guard, Reason reason, long retryAfterNanos) {
        super(null, null, false, false);
        this.guard = guard;
        this.reason = reason;
        this.retryAfterNanos = retryAfterNanos;
    }

    /** A refusal has no cause. */
    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Each refusal is asked several times, and needs no lock.
    public @Nullable Throwable getCause() {
        return null;
    }

    /** The name of the guard that refused. */
    public String guard() {
        return guard;
    }

    /** Why the guard refused. */
    public Reason reason() {
        return reason;
    }

    /** How long until the same call may succeed. It is empty if that is unknown. */
    public Optional<Duration> retryAfter() {
        return retryAfterNanos > 0 ? Optional.of(Duration.ofNanos(retryAfterNanos)) : Optional.empty();
    }
}
