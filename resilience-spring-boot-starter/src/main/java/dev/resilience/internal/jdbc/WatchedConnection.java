package dev.resilience.internal.jdbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.internal.jdbc.ConnectionWatchdog.Activity;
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

/**
 * A borrowed connection. It starts no statement or commit after the deadline, and reports a write that got no reply as
 * an {@link OutcomeUnknownException}.
 */
abstract class WatchedConnection extends JdbcWrapper implements Connection {
    /** Called when the connection has been returned to its pool. */
    interface ReturnListener {
        void returned(boolean reusable);
    }

    private final ConnectionWrites writes = new ConnectionWrites(this);
    private @Nullable Connection lentAs;
    private @Nullable ReturnListener onReturn;

    /**
     * Whether the target contains another watched connection, as under a lazy data source. The inner one then does the
     * work.
     */
    private boolean nested;

    private @Nullable DeadlineExceededException rollbackOnlyCause;
    private @Nullable OutcomeUnknownException unknownOutcome;

    /** The deadline of the latest statement, whether it was sent or came too late. */
    private @Nullable DeadlineScope statementDeadline;

    /** Whether Spring has committed. It then commits the writes of its callbacks by enabling autocommit. */
    private boolean inAfterCommitCallbacks;

    /** The timeout for which a transaction was rolled back without an exception so far. */
    private @Nullable DeadlineExceededException unreportedRollback;

    WatchedConnection(ConnectionWatchdog watchdog) {
        super(watchdog);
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

    /** Sets the object that the borrower gets, which is this one or a proxy of it. */
    final void lend(Connection lent, ReturnListener onReturn) {
        this.lentAs = lent;
        this.onReturn = onReturn;
    }

    final Connection asLent() {
        return lentAs != null ? lentAs : this;
    }

    /**
     * Creates a statement. A connection that does not come directly from a pool may be lazy, and borrow the real one
     * only now. The driver's connection is then found through the first statement.
     */
    final <S extends Statement> S open(SqlCall<S> create) throws SQLException {
        boolean first = !nested && watchdog.driver() == null;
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
                watchdog.setDriver(statement.unwrap(Statement.class).getConnection());
            }
        } catch (SQLException | RuntimeException unsupported) {
            watchdog.setDriver(target());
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
        statementDeadline = deadline;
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

    /**
     * Returns the driver's exception, without the timeout that {@link #failed} has wrapped around it. It also reports
     * that exception to the breakers.
     */
    private static Throwable driverError(Exception error) {
        Throwable cause = error.getCause();
        Throwable original = error instanceof DeadlineExceededException && cause != null ? cause : error;
        if (original instanceof SQLException) {
            DatabaseFailures.report(CurrentCall.get(), original);
        }
        return original;
    }

    private void throwIfUnanswered(Exception error) {
        Throwable original = error instanceof DeadlineExceededException ? error.getCause() : error;
        if ((error instanceof DeadlineExceededException && watchdog.isAborted())
                || (original instanceof SQLException lost && SqlStates.losesReply(lost.getSQLState()))) {
            unknownOutcome = new OutcomeUnknownException(original);
            throw unknownOutcome;
        }
    }

    final boolean hasUnknownOutcome() {
        return unknownOutcome != null;
    }

    /**
     * Called when a statement was stopped. PostgreSQL then aborts the whole transaction, and would silently turn its
     * commit into a rollback.
     */
    final void markRollbackOnly(DeadlineExceededException timeout) {
        if (writes.isInTransaction()) {
            rollbackOnlyCause = timeout;
            if (Libraries.HAS_TRANSACTIONS) {
                Transactions.markRollbackOnly();
            }
        }
    }

    @Override
    public final void commit() throws SQLException {
        try {
            checkCanCommit();
            writes.beforeCommit();
        } catch (DeadlineExceededException tooLate) {
            try {
                rollback(); // Otherwise the return to autocommit would commit.
            } catch (SQLException e) {
                tooLate.addSuppressed(e);
            }
            throw tooLate;
        }
        sendCommit(target()::commit);
        inAfterCommitCallbacks = Libraries.HAS_TRANSACTIONS && Transactions.isActive();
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
        } else if (writes.holdsWrite() && commitsInTime()) {
            sendCommit(() -> target().setAutoCommit(true));
        } else {
            unlessAborted(() -> target().setAutoCommit(true));
            writes.afterCommit(null);
        }
        inAfterCommitCallbacks = false;
    }

    /**
     * Enabling autocommit commits the open transaction. If it has timed out, this rolls it back, because code that rolls
     * back on {@link SQLException} has missed our unchecked exception. Such code runs in a {@code finally} block, which
     * must go on to close the connection. So the timeout is thrown only by {@link #close}.
     */
    private boolean commitsInTime() throws SQLException {
        try {
            checkCanCommit();
            writes.beforeAutoCommit(inAfterCommitCallbacks ? null : statementDeadline);
            return true;
        } catch (DeadlineExceededException tooLate) {
            rollback();
            unreportedRollback = tooLate;
            return false;
        }
    }

    private void checkCanCommit() {
        if (rollbackOnlyCause != null) {
            throw rollbackOnlyCause;
        }
        watchdog.checkNotAborted();
    }

    /**
     * After a commit with no reply, a rollback must not seem to succeed: Spring would tell its listeners that the
     * transaction was rolled back. The exception is a new one, so that it can be added to the first as suppressed.
     */
    @Override
    public final void rollback() throws SQLException {
        if (unknownOutcome != null) {
            throw new OutcomeUnknownException(unknownOutcome.getCause());
        }
        try {
            unlessAborted(target()::rollback);
        } finally {
            rollbackOnlyCause = null;
            writes.afterRollback();
        }
    }

    @Override
    public final void rollback(Savepoint savepoint) throws SQLException {
        run(() -> target().rollback(savepoint));
        rollbackOnlyCause = null;
        statementDeadline = CurrentCall.deadline();
    }

    /**
     * The database rolls back the open transaction of an aborted connection. An error here would only hide the timeout.
     */
    private void unlessAborted(SqlTask cleanUp) throws SQLException {
        try {
            if (!watchdog.isAborted()) {
                run(cleanUp);
            }
        } catch (DeadlineExceededException stopped) {
            if (!watchdog.isAborted()) {
                throw stopped;
            }
        }
    }

    @Override
    public final void close() throws SQLException {
        ReturnListener listener = onReturn;
        onReturn = null;
        boolean reusable = false;
        try {
            reusable = watchdog.close(target());
        } finally {
            if (listener != null) {
                listener.returned(reusable);
            }
            writes.afterClose();
        }
        DeadlineExceededException timeout = unreportedRollback;
        if (timeout != null) {
            unreportedRollback = null;
            // The same exception may be in flight, and cannot be added to itself as suppressed.
            throw new DeadlineExceededException(
                    timeout.guard(), timeout.allowed(), timeout.isRemote(), timeout.getCause());
        }
    }
}
