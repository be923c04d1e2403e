package dev.resilience.internal.jdbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.WriteLog;
import dev.resilience.internal.sql.OpenTransaction;
import dev.resilience.internal.sql.SqlStates;
import dev.resilience.internal.sql.StatementKind;
import dev.resilience.internal.sql.UntracedWrites;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.transaction.CommitGate;
import java.sql.DataTruncation;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reports what one borrowed connection writes to the call that is using it. Each "before" is followed by its "after". */
final class ConnectionWrites {
    private final WatchedConnection connection;

    /** Null until a statement runs in a transaction. */
    private @Nullable OpenTransaction transaction;

    private WriteLog.@Nullable Pending pending;
    private @Nullable UntracedWrites untraced;

    /** The request that is writing outside any call, as in a later dispatch. */
    private @Nullable Request request;

    private StatementKind running = StatementKind.QUERY;

    ConnectionWrites(WatchedConnection connection) {
        this.connection = connection;
    }

    /**
     * Returns whether the statement takes effect at once, for a call.
     *
     * @throws DeadlineExceededException if it would, and the deadline has passed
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

    /** It is not sent yet, but is part of the transaction. */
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
                && error instanceof SQLException refusal
                && !(error instanceof DataTruncation)
                && SqlStates.rejectsStatement(refusal.getSQLState());
        end(!rejected);
    }

    /** The driver's own connection or statement was handed out, as for PostgreSQL's COPY. What is done with it cannot be seen. */
    void unwrapped() {
        Call call = CurrentCall.get();
        if (isInTransaction()) {
            transaction().add(call, StatementKind.COMPOUND_WRITE);
        } else {
            begin(call, false);
            end(true);
        }
    }

    /** Throws if the deadline has passed, unless {@link CommitGate} has already allowed this commit. */
    void beforeCommit() {
        Call call = CurrentCall.get();
        if (call == null ? holdsWrite() : !passedGate()) {
            begin(call, true);
        }
    }

    /** Going back to autocommit commits what is open, such as a write in an after-commit callback. */
    void beforeAutoCommit() {
        begin(CurrentCall.get(), false);
    }

    void afterCommit(@Nullable Throwable error) {
        endTransaction(!(error instanceof DeadlineExceededException
                || (error instanceof SQLException refusal && SqlStates.rejectsCommit(refusal.getSQLState()))));
    }

    void afterRollback() {
        endTransaction(false);
    }

    /** A pool rolls back what is open when it takes a connection back. */
    void afterClose() {
        if (transaction != null) {
            transaction.end(false);
        }
    }

    private void endTransaction(boolean mayHaveCommitted) {
        boolean wrote = transaction != null && transaction.end(mayHaveCommitted);
        if (Libraries.HAS_TRANSACTIONS) {
            CommitGate.connectionEnded(wrote);
        }
        end(wrote);
    }

    private static boolean passedGate() {
        return Libraries.HAS_TRANSACTIONS && CommitGate.isPassed();
    }

    private void begin(@Nullable Call call, boolean onlyInTime) {
        if (call != null) {
            pending = onlyInTime ? call.beginWrite() : call.beginWriteEvenIfLate();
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
