package dev.resilience.core;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A call ran out of time. This is a failure, not a refusal: it counts against a breaker and may be retried. */
public final class DeadlineExceededException extends RuntimeException {
    private final String guard;
    private final Duration allowed;
    private final boolean remote;

    /** The cause is whatever the work threw when it was stopped, and so shows where it was stuck. */
    public DeadlineExceededException(String guard, Duration allowed, @Nullable Throwable cause) {
        this(guard, allowed, false, cause);
    }

    public DeadlineExceededException(String guard, Duration allowed, boolean remote, @Nullable Throwable cause) {
        super("\"" + guard + "\" did not finish within " + allowed.toMillis() + " ms", cause);
        this.guard = guard;
        this.allowed = allowed;
        this.remote = remote;
    }

    /** Whether a remote caller supplied the deadline. Its end is then neither retried nor held against a breaker. */
    public boolean isRemote() {
        return remote;
    }

    /** How long that timeout was. */
    public Duration allowed() {
        return allowed;
    }

    /** The name of the timeout that ran out. */
    public String guard() {
        return guard;
    }
}
