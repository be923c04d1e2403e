package dev.resilience.internal.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a SQLSTATE code says about a write: that the database rejected it, or that its reply was lost. */
public final class SqlStates {
    /** Integrity violation, and transaction rollback, as after a deadlock. */
    private static final List<String> REJECTED_COMMIT = List.of("23", "40");

    /**
     * Invalid data, read-only transaction, invalid SQL, lock not available, statement cancelled, and H2's lock timeout.
     */
    private static final List<String> REJECTED_STATEMENT = List.of("22", "25006", "42", "55", "57014", "HYT00");

    private static final String CONNECTION_EXCEPTION = "08";

    /** PostgreSQL has ended the session, for example because it is shutting down. */
    private static final String SESSION_ENDED = "57P";

    private static final String COMPLETION_UNKNOWN = "40003";

    /** MariaDB's driver lost its connection, and has opened one to the next host. */
    private static final String FAILED_OVER = "25S03";

    /** Codes of the class "connection exception" that mean that nothing was sent. */
    private static final List<String> NOT_CONNECTED = List.of("08001", "08003", "08004");

    private SqlStates() {}

    /** Whether the connection broke, or PostgreSQL shut it down, while a reply was due. */
    public static boolean losesReply(@Nullable String state) {
        return state != null
                && !NOT_CONNECTED.contains(state)
                && (state.startsWith(CONNECTION_EXCEPTION)
                        || state.startsWith(SESSION_ENDED)
                        || state.equals(COMPLETION_UNKNOWN)
                        || state.equals(FAILED_OVER));
    }

    public static boolean rejectsCommit(@Nullable String state) {
        return state != null
                && !state.equals(COMPLETION_UNKNOWN)
                && REJECTED_COMMIT.stream().anyMatch(state::startsWith);
    }

    public static boolean rejectsStatement(@Nullable String state) {
        return state != null
                && (rejectsCommit(state) || REJECTED_STATEMENT.stream().anyMatch(state::startsWith));
    }
}
