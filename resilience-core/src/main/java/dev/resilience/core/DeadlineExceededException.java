package dev.resilience.core;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A call ran out of time. This is a failure, not a refusal: it counts against a breaker and may be retried. */
public final class DeadlineExceededException extends RuntimeException {
    private final String guard;
    private final Duration allowed;
    private final boolean remote;

    /** Creates the exception of a local timeout. The cause, if any, is what the work threw when it was stopped. */
    public DeadlineExceededException(String guard, Duration allowed, @Nullable Throwable cause) {
        this(guard, allowed, false, cause);
    }

    /** As the other constructor. {@code remote} says whether a remote caller set the deadline. */
    public DeadlineExceededException(String guard, Duration allowed, boolean remote, @Nullable Throwable cause) {
        super("\"" + guard + "\" did not finish within " + allowed.toMillis() + " ms", cause);
        this.guard = guard;
        this.allowed = allowed;
        this.remote = remote;
    }

    /** Whether a remote caller set the deadline. If so, the call is not retried and counts against no breaker. */
    public boolean isRemote() {
        return remote;
    }

    /** The length of the timeout that ran out. */
    public Duration allowed() {
        return allowed;
    }

    /** The name of the timeout that ran out. */
    public String guard() {
        return guard;
    }
}
