package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.sql.StatementKind;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A plain, prepared or callable statement. It knows what its SQL may change. */
abstract class WatchedStatement extends JdbcWrapper implements Statement {
    private final WatchedConnection connection;
    private @Nullable String preparedSql;
    private StatementKind batch = StatementKind.COMPOUND_WRITE;
    private boolean hasFetchSize;
    private @Nullable WatchedResultSet latest;

    WatchedStatement(WatchedConnection connection) {
        super(connection.watchdog);
        this.connection = connection;
    }

    @Override
    abstract Statement target();

    @Override
    final WatchedConnection connection() {
        return connection;
    }

    @Override
    final Statement cancellable() {
        return target();
    }

    final void preparedWith(@Nullable String sql) {
        preparedSql = sql;
    }

    /** Runs the given SQL, or the prepared SQL if that is null. */
    final <T extends @Nullable Object> T send(@Nullable String sql, SqlCall<T> execute) throws SQLException {
        return connection.send(kindOf(sql != null ? sql : preparedSql), this, execute);
    }

    final <T extends @Nullable Object> T sendBatch(SqlCall<T> execute) throws SQLException {
        StatementKind all = batch.and(kindOf(preparedSql));
        batch = StatementKind.COMPOUND_WRITE;
        return connection.send(all, this, execute);
    }

    private static StatementKind kindOf(@Nullable String sql) {
        return sql == null ? StatementKind.COMPOUND_WRITE : StatementKind.of(sql);
    }

    @Override
    public final void addBatch(String sql) throws SQLException {
        connection.writes().addedToBatch();
        run(() -> target().addBatch(sql));
        batch = batch.and(kindOf(sql));
    }

    /** This implements {@link PreparedStatement#addBatch()} for the subclasses. */
    public final void addBatch() throws SQLException {
        connection.writes().addedToBatch();
        run(((PreparedStatement) target())::addBatch);
    }

    @Override
    public final void setFetchSize(int rows) throws SQLException {
        run(() -> target().setFetchSize(rows));
        hasFetchSize = rows != 0;
    }

    /**
     * Outside any guard, a result set is wrapped only if it is updatable, or if it has a fetch size and so may fetch
     * rows under a later deadline.
     */
    @Override
    final @Nullable ResultSet watched(@Nullable ResultSet rows) throws SQLException {
        if (rows == null
                || (CurrentCall.get() == null
                        && !hasFetchSize
                        && rows.getConcurrency() == ResultSet.CONCUR_READ_ONLY)) {
            return rows;
        }
        if (latest == null || !latest.target().equals(rows)) {
            latest = new ForwardingResultSet(rows, this);
        }
        return latest;
    }

    @Override
    public final Connection getConnection() {
        return connection.asLent();
    }

    @Override
    public final void close() throws SQLException {
        closeUnlessStopped(target()::close);
    }
}
