package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * A write was sent to a database and no reply came, so it may or may not have taken effect. Find out which before you
 * repeat it. This is a failure that gets no fallback and no stale value, and only an idempotent retry repeats it.
 *
 * <p>It is thrown when the database does not answer a write in autocommit soon after the deadline, or a write's commit
 * within {@code resilience.database.commit-wait} after it. It is also thrown, with or without a timeout, when a guarded
 * call's connection breaks after such a commit was sent. Before the deadline, JPA and {@code @DSTransactional} pass it
 * on as the cause of their own exception.
 *
 * <p>The calls around this one get no fallback either, and breakers count a failure. After an idempotent retry, the
 * caller still gets this exception if no later attempt got an answer. Spring's transaction listeners get
 * {@code STATUS_UNKNOWN}, so neither {@code AFTER_COMMIT} nor {@code AFTER_ROLLBACK} runs.
 */
public final class OutcomeUnknownException extends RuntimeException {
    /** Creates the exception. The cause, if any, is what the driver threw. */
    public OutcomeUnknownException(@Nullable Throwable cause) {
        super("The outcome is unknown: a write was sent to the database, and no reply came", cause);
    }
}
