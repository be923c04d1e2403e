package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.jdbc.ConnectionWatchdog.Activity;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.sql.StatementKind;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A result set. With a fetch size, the query still runs while its rows are read. */
abstract class WatchedResultSet extends JdbcWrapper implements ResultSet {
    private final JdbcWrapper parent;
    private final @Nullable Statement cancellable;

    WatchedResultSet(JdbcWrapper parent) {
        super(parent.watchdog);
        this.parent = parent;
        this.cancellable = parent.cancellable();
    }

    @Override
    abstract ResultSet target();

    @Override
    final WatchedConnection connection() {
        return parent.connection();
    }

    @Override
    final @Nullable Statement cancellable() {
        return cancellable;
    }

    @Override
    public final boolean next() throws SQLException {
        watchdog.checkDeadline();
        boolean outermost = watchdog.begin(Activity.CALL, cancellable);
        try {
            return target().next();
        } catch (SQLException e) {
            DatabaseFailures.report(CurrentCall.get(), e);
            throw failed(outermost, e);
        } catch (RuntimeException e) {
            throw failed(outermost, e);
        } finally {
            watchdog.end(outermost);
        }
    }

    @Override
    public final void insertRow() throws SQLException {
        changeRow(target()::insertRow);
    }

    @Override
    public final void updateRow() throws SQLException {
        changeRow(target()::updateRow);
    }

    @Override
    public final void deleteRow() throws SQLException {
        changeRow(target()::deleteRow);
    }

    private void changeRow(SqlTask change) throws SQLException {
        connection().send(StatementKind.ATOMIC_WRITE, this, change);
    }

    @Override
    public final @Nullable Statement getStatement() throws SQLException {
        return parent instanceof Statement statement ? statement : connection().watched(target().getStatement(), null);
    }

    @Override
    public final void close() throws SQLException {
        closeUnlessStopped(target()::close);
    }
}
