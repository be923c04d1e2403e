package dev.resilience.core;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A guard refused to run a call. Refusals are never retried and never count against a breaker. They can be very
 * frequent, so they have no stack trace and build their message only when asked.
 *
 * <p>Under Spring Boot, a refusal that leaves a controller becomes an {@code application/problem+json} response, or the
 * application's error page for a browser. That also applies if it is the cause of another exception. The application
 * can answer it itself:
 *
 * <ul>
 *   <li>An {@code @ExceptionHandler} that names a refusal's type receives it, and the response gets {@code Retry-After}
 *       and the other headers that it lacks. It never receives the refusal of an HTTP rule, which answers from a
 *       filter.
 *   <li>A handler for {@code Throwable}, {@code Exception}, {@code RuntimeException} or a Spring wrapper such as
 *       {@code DataAccessException} does not receive it, unless the response has begun. Nor does a
 *       {@code HandlerExceptionResolver}.
 *   <li>If the application wraps the refusal in an exception that has its own handler or declares a status, the
 *       application answers.
 * </ul>
 *
 * <p>The same rules apply to {@link DeadlineExceededException} and {@link OutcomeUnknownException}.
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
