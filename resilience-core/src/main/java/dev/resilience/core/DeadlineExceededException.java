package dev.resilience.core;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A call ran out of time. This is a failure, not a refusal: it counts against a breaker and may be retried. */
public final class DeadlineExceededException extends RuntimeException {
    private final String guard;

    /** The cause is whatever the work threw when it was stopped, and so shows where it was stuck. */
    public DeadlineExceededException(String guard, Duration allowed, @Nullable Throwable cause) {
        super("\"" + guard + "\" did not finish within " + allowed.toMillis() + " ms", cause);
        this.guard = guard;
    }

    /** The name of the timeout that ran out. */
    public String guard() {
        return guard;
    }
}
