package dev.resilience.internal.failures;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads JDBC's exceptions for code that must also load without JDBC. */
public final class SqlExceptions {
    private SqlExceptions() {}

    public static @Nullable String sqlState(Throwable error) {
        return error instanceof SQLException failure ? failure.getSQLState() : null;
    }
}
