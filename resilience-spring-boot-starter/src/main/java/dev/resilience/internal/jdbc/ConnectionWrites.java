package dev.resilience.internal.jdbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.WriteLog;
import dev.resilience.internal.sql.OpenTransaction;
import dev.resilience.internal.sql.SqlStates;
import dev.resilience.internal.sql.StatementKind;
import dev.resilience.internal.sql.UntracedWrites;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.transaction.CommitDeadlineCheck;
import java.sql.DataTruncation;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Reports what one borrowed connection writes to the call that is using it. Each {@code before...} method must be
 * followed by its {@code after...} method.
 */
final class ConnectionWrites {
    private final WatchedConnection connection;

    /** Null until a statement runs in a transaction. */
    private @Nullable OpenTransaction transaction;

    private WriteLog.@Nullable Pending pending;
    private @Nullable UntracedWrites untraced;

    /** The request that is writing outside any call, for example in an asynchronous dispatch. */
    private @Nullable Request request;

    private StatementKind running = StatementKind.QUERY;

    ConnectionWrites(WatchedConnection connection) {
        this.connection = connection;
    }

    /**
     * Returns whether the statement is a write of this call that takes effect without a commit.
     *
     * @throws DeadlineExceededException if it is, and the deadline has passed
     */
    boolean beforeStatement(@Nullable Call call, StatementKind kind) {
        running = kind;
        if (kind == StatementKind.QUERY && (call == null || call.writes() == null)) {
            return false;
        }
        boolean inTransaction = isInTransaction();
        if (inTransaction) {
            transaction().add(call, kind);
        }
        if (kind == StatementKind.COMMITTING || (kind != StatementKind.QUERY && !inTransaction)) {
            begin(call, true);
        }
        return pending != null;
    }

    /** A batched statement is not sent yet, but it is already part of the transaction. */
    void addedToBatch() {
        beforeStatement(CurrentCall.get(), StatementKind.QUERY);
    }

    private OpenTransaction transaction() {
        if (transaction == null) {
            transaction = new OpenTransaction();
        }
        return transaction;
    }

    boolean holdsWrite() {
        return transaction != null && transaction.holdsWrite();
    }

    void afterStatement(@Nullable Throwable error) {
        // A driver may throw DataTruncation for a mere warning, after the row was stored.
        boolean rejected = running == StatementKind.ATOMIC_WRITE
                && error instanceof SQLException failure
                && !(error instanceof DataTruncation)
                && SqlStates.rejectsStatement(failure.getSQLState());
        end(!rejected);
    }

    /**
     * The application has unwrapped the driver's connection or statement, for example for PostgreSQL's COPY. What it
     * does with that cannot be seen, so it counts as a write.
     */
    void unwrapped() {
        Call call = CurrentCall.get();
        if (isInTransaction()) {
            transaction().add(call, StatementKind.COMPOUND_WRITE);
        } else {
            begin(call, false);
            end(true);
        }
    }

    /** Throws if the deadline has passed, unless {@link CommitDeadlineCheck} has already allowed this commit. */
    void beforeCommit() {
        Call call = CurrentCall.get();
        if (call == null ? holdsWrite() : !isCommitAllowed()) {
            begin(call, true);
        }
    }

    /** Throws if the open transaction has a deadline that has passed. */
    void beforeAutoCommit(@Nullable DeadlineScope transactionDeadline) {
        if (transactionDeadline != null) {
            transactionDeadline.check(null);
        }
        begin(CurrentCall.get(), transactionDeadline != null);
    }

    void afterCommit(@Nullable Throwable error) {
        endTransaction(!(error instanceof DeadlineExceededException
                || (error instanceof SQLException failure && SqlStates.rejectsCommit(failure.getSQLState()))));
    }

    void afterRollback() {
        endTransaction(false);
    }

    /** A pool rolls back the open transaction of a connection that is returned. */
    void afterClose() {
        if (transaction != null) {
            transaction.end(false);
        }
    }

    private void endTransaction(boolean mayHaveCommitted) {
        boolean wrote = transaction != null && transaction.end(mayHaveCommitted);
        if (Libraries.HAS_TRANSACTIONS) {
            CommitDeadlineCheck.connectionEnded(wrote);
        }
        end(wrote);
    }

    private static boolean isCommitAllowed() {
        return Libraries.HAS_TRANSACTIONS && CommitDeadlineCheck.isCommitAllowed();
    }

    private void begin(@Nullable Call call, boolean checkDeadline) {
        if (call != null) {
            pending = checkDeadline ? call.beginWrite() : call.beginWriteEvenIfLate();
        } else {
            request = CurrentCall.request();
            untraced = UntracedWrites.begin();
        }
    }

    private void end(boolean mayHaveTakenEffect) {
        if (request != null && mayHaveTakenEffect) {
            request.noteWrite();
        }
        request = null;
        if (pending != null) {
            pending.end(mayHaveTakenEffect);
            pending = null;
        }
        if (untraced != null) {
            untraced.end();
            untraced = null;
        }
    }

    boolean isInTransaction() {
        try {
            return !connection.target().getAutoCommit();
        } catch (SQLException closed) {
            return true; // Nothing that is sent on a closed connection takes effect.
        }
    }
}
