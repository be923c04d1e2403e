package dev.resilience.internal.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;

/** A connection's metadata, which runs queries of its own. */
abstract class WatchedMetaData extends JdbcWrapper implements DatabaseMetaData {
    private final WatchedConnection connection;

    WatchedMetaData(WatchedConnection connection) {
        super(connection.watchdog);
        this.connection = connection;
    }

    @Override
    final WatchedConnection connection() {
        return connection;
    }

    @Override
    public final Connection getConnection() {
        return connection.asLent();
    }
}
