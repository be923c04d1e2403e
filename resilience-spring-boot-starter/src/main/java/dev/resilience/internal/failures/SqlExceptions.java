package dev.resilience.internal.failures;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads JDBC's exceptions for code that must also load without JDBC. */
final class SqlExceptions {
    private SqlExceptions() {}

    static @Nullable String sqlState(Throwable error) {
        return error instanceof SQLException failure ? failure.getSQLState() : null;
    }
}
