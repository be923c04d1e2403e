package dev.resilience.internal.r2dbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.WriteLog;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.sql.OpenTransaction;
import dev.resilience.internal.sql.SqlStates;
import dev.resilience.internal.sql.StatementKind;
import dev.resilience.internal.sql.UntracedWrites;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcException;
import io.r2dbc.spi.R2dbcNonTransientResourceException;
import io.r2dbc.spi.R2dbcRollbackException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Reports what one borrowed connection writes to the call that is using it. It starts no write after the deadline, and
 * reports a write that got no reply as an {@link OutcomeUnknownException}.
 */
final class ConnectionWrites {
    private final Connection connection;
    private final ConnectionWatchdog watchdog;
    private final long commitWaitNanos;
    private final OpenTransaction transaction = new OpenTransaction();

    /** The error of a write's commit that got no reply. */
    private volatile @Nullable Throwable lostCommit;

    /** The deadline of the latest statement. */
    private volatile @Nullable DeadlineScope statementDeadline;

    /** The timeout for which a transaction was rolled back without an error so far. */
    private volatile @Nullable DeadlineExceededException unreportedRollback;

    ConnectionWrites(Connection connection, ConnectionWatchdog watchdog, long commitWaitNanos) {
        this.connection = connection;
        this.watchdog = watchdog;
        this.commitWaitNanos = commitWaitNanos;
    }

    /** Records a statement that is about to be sent, and returns whether it takes effect without a commit. */
    boolean beforeStatement(@Nullable Call call, ContextView context, StatementKind kind) {
        statementDeadline = call == null ? null : call.deadline();
        boolean inTransaction = !connection.isAutoCommit();
        if (inTransaction) {
            transaction.add(call, kind);
        }
        if (kind == StatementKind.QUERY || (inTransaction && kind != StatementKind.COMMITTING)) {
            return false;
        }
        if (call == null) {
            recordWriteOutsideCall(context);
        }
        return true;
    }

    private static void recordWriteOutsideCall(ContextView context) {
        if (!context.hasKey(Request.class)) {
            UntracedWrites.sentWithoutContext();
        }
    }

    /** Makes the call wait for a write's reply, even after its deadline. */
    <T> Flux<T> awaitReply(Publisher<T> reply, Call call, WriteLog.Pending write) {
        // R2DBC reports a statement's errors inside its results, which nobody reads once the caller has given up. So
        // the write counts from the start.
        WriteLog log = call.writes();
        if (log != null) {
            log.markWritten();
        }
        DeadlineScope deadline = call.deadline();
        AtomicBoolean ended = new AtomicBoolean();
        Runnable end = () -> {
            if (ended.compareAndSet(false, true)) {
                write.end(true);
            }
        };
        return watchdog.write(deadline, end, Flux.from(reply))
                .onErrorMap(
                        error -> deadline != null && ConnectionWatchdog.hasPassed(deadline) && losesReply(error),
                        OutcomeUnknownException::new);
    }

    /**
     * Enabling autocommit commits the open transaction, so one that has timed out is rolled back first. This is usually
     * a clean-up, which must go on to close the connection. So only {@link #afterClose} reports the timeout.
     */
    Mono<?> enableAutoCommit(Publisher<?> enable, @Nullable Call call, ContextView context) {
        DeadlineScope deadline = statementDeadline;
        if (deadline == null || !transaction.holdsWrite() || !ConnectionWatchdog.hasPassed(deadline)) {
            return commit(enable, call, context);
        }
        unreportedRollback = deadline.exceeded(null);
        return rollback(watchdog.control(call, connection.rollbackTransaction()).then(watchdog.control(call, enable)));
    }

    Mono<Void> afterClose() {
        return Mono.defer(() -> {
            DeadlineExceededException timeout = unreportedRollback;
            unreportedRollback = null;
            return timeout == null ? Mono.empty() : Mono.error(timeout);
        });
    }

    /** Commits, or rolls back if the transaction holds a write and the deadline has passed. */
    Mono<?> commit(Publisher<?> commit, @Nullable Call call, ContextView context) {
        if (call == null && transaction.holdsWrite()) {
            recordWriteOutsideCall(context);
        }
        if (watchdog.isAborted()) {
            discardTransaction();
            return Mono.error(new R2dbcRollbackException("The connection was closed at a deadline, before its commit"));
        }
        if (call == null || !transaction.holdsWrite()) {
            return reportEnd(watchdog.control(call, commit), call, null);
        }
        WriteLog.Pending write;
        try {
            write = call.beginWrite();
        } catch (DeadlineExceededException late) {
            discardTransaction();
            return watchdog.control(call, connection.rollbackTransaction())
                    .onErrorComplete()
                    .then(Mono.error(late));
        }
        return reportEnd(watchdog.control(call, commitWaitNanos, watchdog.untilAborted(commit)), call, write)
                .onErrorMap(this::losesReply, error -> {
                    lostCommit = error;
                    return new OutcomeUnknownException(error);
                });
    }

    /** Ends the transaction and its write once, when the commit succeeds, fails or is cancelled. */
    private Mono<?> reportEnd(Mono<?> commit, @Nullable Call call, WriteLog.@Nullable Pending write) {
        AtomicBoolean ended = new AtomicBoolean();
        BiConsumer<Boolean, Boolean> end = (mayHaveCommitted, cancelled) -> {
            if (ended.compareAndSet(false, true)) {
                boolean wrote = transaction.end(mayHaveCommitted);
                if (write != null && cancelled) {
                    ConnectionWatchdog.endUnanswered(watchdog.deadlineOf(call), () -> write.end(wrote));
                } else if (write != null) {
                    write.end(wrote);
                }
            }
        };
        return commit.doOnSuccess(nothing -> end.accept(true, false))
                .doOnError(error -> {
                    end.accept(!rejectsCommit(error), false);
                    DatabaseFailures.report(call, error);
                })
                .doOnCancel(() -> end.accept(true, true));
    }

    /**
     * After a commit with no reply, a rollback must not seem to succeed. Spring rolls back after a failed commit, and
     * reports the result of that rollback.
     */
    Mono<?> rollback(Mono<?> rollback) {
        return Mono.defer(() -> {
            discardTransaction();
            Throwable lost = lostCommit;
            if (lost != null) {
                return Mono.error(new OutcomeUnknownException(lost));
            }
            // The server itself rolls back the transaction of an aborted connection.
            return rollback.onErrorComplete(error -> watchdog.isAborted());
        });
    }

    /** Records that nothing in the open transaction can take effect any more. */
    void discardTransaction() {
        transaction.end(false);
    }

    private static boolean rejectsCommit(Throwable error) {
        return error instanceof R2dbcException failure && SqlStates.rejectsCommit(failure.getSqlState());
    }

    private boolean losesReply(Throwable error) {
        return watchdog.isAborted() || isBrokenConnection(error);
    }

    /** SQLSTATE class 08 is a connection exception. A driver that reports one by itself may give no state. */
    private static boolean isBrokenConnection(Throwable error) {
        return error instanceof R2dbcNonTransientResourceException broken
                && Objects.requireNonNullElse(broken.getSqlState(), "08").startsWith("08");
    }
}
