package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * A write was sent to a database and no reply came, so it may or may not have taken effect. Find out which before you
 * repeat it. This is a failure that gets no fallback and no stale value, and only an idempotent retry repeats it.
 */
public final class OutcomeUnknownException extends RuntimeException {
    /** Creates the exception. The cause, if any, is what the driver threw. */
    public OutcomeUnknownException(@Nullable Throwable cause) {
        super("The outcome is unknown: a write was sent to the database, and no reply came", cause);
    }
}
