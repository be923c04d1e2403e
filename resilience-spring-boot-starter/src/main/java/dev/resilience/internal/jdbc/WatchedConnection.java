package dev.resilience.internal.jdbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.internal.jdbc.ConnectionWatch.Activity;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.sql.SqlStates;
import dev.resilience.internal.sql.StatementKind;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.transaction.Transactions;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A borrowed connection. It starts no statement or commit after the deadline, and reports truly how each has ended. */
abstract class WatchedConnection extends JdbcWrapper implements Connection {
    /** What happens when the connection has gone back to its pool. */
    interface Return {
        void returned(boolean reusable);
    }

    private final ConnectionWrites writes = new ConnectionWrites(this);
    private @Nullable Connection lentAs;
    private @Nullable Return onReturn;

    /** Whether another of our wrappers is further in, as under a lazy data source. That one does the work. */
    private boolean nested;

    private @Nullable DeadlineExceededException doomedBy;
    private @Nullable OutcomeUnknownException unknown;

    WatchedConnection(ConnectionWatch watch) {
        super(watch);
    }

    @Override
    abstract Connection target();

    @Override
    final WatchedConnection connection() {
        return this;
    }

    final ConnectionWrites writes() {
        return writes;
    }

    /** States the object that the borrower gets, which is this one or a proxy of it. */
    final void lend(Connection lent, Return onReturn) {
        this.lentAs = lent;
        this.onReturn = onReturn;
    }

    final Connection asLent() {
        return lentAs != null ? lentAs : this;
    }

    /**
     * Creates a statement. A connection that is not a pool's own may be lazy, and borrow the real one only now. So the
     * first statement is what shows the driver's connection.
     */
    final <S extends Statement> S open(SqlCall<S> create) throws SQLException {
        boolean first = !nested && watch.driver() == null;
        DeadlineScope deadline = first ? CurrentCall.deadline() : null;
        try {
            S statement = call(Activity.CALL, deadline == null ? create : () -> PoolWait.until(deadline, create));
            if (first && statement != null) {
                findDriver(statement);
            }
            return statement;
        } catch (SQLException e) {
            DatabaseFailures.report(CurrentCall.get(), e);
            throw e;
        }
    }

    private void findDriver(Statement statement) {
        try {
            nested = statement.isWrapperFor(JdbcWrapper.class);
            if (!nested) {
                watch.setDriver(statement.unwrap(Statement.class).getConnection());
            }
        } catch (SQLException | RuntimeException unsupported) {
            watch.setDriver(target());
        }
    }

    final @Nullable Statement watched(@Nullable Statement statement, @Nullable String sql) {
        return statement == null || nested ? statement : prepared(new ForwardingStatement(statement, this), sql);
    }

    final @Nullable PreparedStatement watched(@Nullable PreparedStatement statement, String sql) {
        return statement == null || nested
                ? statement
                : prepared(new ForwardingPreparedStatement(statement, this), sql);
    }

    final @Nullable CallableStatement watched(@Nullable CallableStatement statement, String sql) {
        return statement == null || nested
                ? statement
                : prepared(new ForwardingCallableStatement(statement, this), sql);
    }

    private static <S extends WatchedStatement> S prepared(S statement, @Nullable String sql) {
        statement.preparedWith(sql);
        return statement;
    }

    final @Nullable DatabaseMetaData watched(@Nullable DatabaseMetaData metaData) {
        return metaData == null ? null : new ForwardingDatabaseMetaData(metaData, this);
    }

    /** Runs a statement, or changes a row of a result set. */
    final <T extends @Nullable Object> T send(StatementKind kind, JdbcWrapper sender, SqlCall<T> execute)
            throws SQLException {
        Call current = CurrentCall.get();
        DeadlineScope deadline = current == null ? null : current.deadline();
        if (deadline != null) {
            deadline.check(null);
        }
        boolean commits = writes.beforeStatement(current, kind);
        Throwable failure = null;
        try {
            return sender.call(Activity.CALL, execute);
        } catch (SQLException | RuntimeException e) {
            failure = driverError(e);
            if (commits && deadline != null && deadline.isExpired()) {
                throwIfUnanswered(e);
            }
            throw e;
        } finally {
            writes.afterStatement(failure);
        }
    }

    /** Takes off the timeout that {@link #failed} has put around the driver's exception, and tells the breakers. */
    private static Throwable driverError(Exception error) {
        Throwable cause = error.getCause();
        Throwable own = error instanceof DeadlineExceededException && cause != null ? cause : error;
        if (own instanceof SQLException) {
            DatabaseFailures.report(CurrentCall.get(), own);
        }
        return own;
    }

    private void throwIfUnanswered(Exception error) {
        Throwable own = error instanceof DeadlineExceededException ? error.getCause() : error;
        if ((error instanceof DeadlineExceededException && watch.isAborted())
                || (own instanceof SQLException lost && SqlStates.losesReply(lost.getSQLState()))) {
            unknown = new OutcomeUnknownException(own);
            throw unknown;
        }
    }

    final boolean hasUnknownOutcome() {
        return unknown != null;
    }

    /** After a cancel, PostgreSQL aborts the whole transaction, and would turn its commit into a silent rollback. */
    final void doomTransaction(DeadlineExceededException timeout) {
        if (writes.isInTransaction()) {
            doomedBy = timeout;
            if (Libraries.HAS_TRANSACTIONS) {
                Transactions.markRollbackOnly();
            }
        }
    }

    @Override
    public final void commit() throws SQLException {
        try {
            if (doomedBy != null) {
                throw doomedBy;
            }
            watch.checkNotAborted();
            writes.beforeCommit();
        } catch (DeadlineExceededException refused) {
            try {
                rollback(); // Otherwise the return to autocommit would commit.
            } catch (SQLException e) {
                refused.addSuppressed(e);
            }
            throw refused;
        }
        sendCommit(target()::commit);
    }

    private void sendCommit(SqlTask commit) throws SQLException {
        boolean holdsWrite = writes.holdsWrite();
        Throwable failure = null;
        try {
            call(holdsWrite ? Activity.COMMIT : Activity.CALL, commit);
        } catch (SQLException | RuntimeException e) {
            failure = driverError(e);
            if (holdsWrite && CurrentCall.get() != null) {
                throwIfUnanswered(e);
            }
            throw e;
        } finally {
            writes.afterCommit(failure);
        }
    }

    @Override
    public final void setAutoCommit(boolean on) throws SQLException {
        if (!on) {
            run(() -> target().setAutoCommit(false));
        } else if (writes.holdsWrite()) {
            watch.checkNotAborted();
            writes.beforeAutoCommit();
            sendCommit(() -> target().setAutoCommit(true));
        } else {
            unlessAborted(() -> target().setAutoCommit(true));
            writes.afterCommit(null);
        }
    }

    /**
     * After a commit with no reply, a rollback must not seem to succeed: Spring would tell its listeners that the
     * transaction was rolled back. The exception is a new one, so that it can be added to the first as suppressed.
     */
    @Override
    public final void rollback() throws SQLException {
        if (unknown != null) {
            throw new OutcomeUnknownException(unknown.getCause());
        }
        try {
            unlessAborted(target()::rollback);
        } finally {
            doomedBy = null;
            writes.afterRollback();
        }
    }

    @Override
    public final void rollback(Savepoint savepoint) throws SQLException {
        run(() -> target().rollback(savepoint));
        doomedBy = null;
    }

    /** The database rolls back what an aborted connection leaves open. An error here would only hide the timeout. */
    private void unlessAborted(SqlTask cleanUp) throws SQLException {
        try {
            if (!watch.isAborted()) {
                run(cleanUp);
            }
        } catch (DeadlineExceededException stopped) {
            if (!watch.isAborted()) {
                throw stopped;
            }
        }
    }

    @Override
    public final void close() throws SQLException {
        Return once = onReturn;
        onReturn = null;
        boolean reusable = false;
        try {
            reusable = watch.close(target());
        } finally {
            if (once != null) {
                once.returned(reusable);
            }
            writes.afterClose();
        }
    }
}
