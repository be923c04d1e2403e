package dev.resilience.internal.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which SQLSTATE codes prove that the database rejected a write. A broken connection proves nothing. */
public final class SqlStates {
    /** Integrity violation, and transaction rollback, as after a deadlock. */
    private static final List<String> REJECTED_COMMIT = List.of("23", "40");

    /** Bad data, read-only transaction, bad SQL, lock not available, cancelled, and H2's lock timeout. */
    private static final List<String> REJECTED_STATEMENT = List.of("22", "25006", "42", "55", "57014", "HYT00");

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
                && (state.startsWith("08")
                        || state.startsWith("57P")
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
