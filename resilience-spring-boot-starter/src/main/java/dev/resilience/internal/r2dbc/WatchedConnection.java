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
import io.r2dbc.spi.Result;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Reports what one borrowed connection writes to the call that subscribes, and puts its work under that call's
 * deadline. It is a proxy, so that it keeps the driver's own interfaces.
 */
final class WatchedConnection implements InvocationHandler {
    private final Connection connection;
    private final @Nullable Call borrower;
    private final @Nullable GatedPool pool;
    private final long commitWaitNanos;
    private final Runnable onClose;
    private final OpenTransaction transaction = new OpenTransaction();
    private final ConnectionWatchdog watchdog;

    /** Whether the connection comes from another factory bean, as behind a routing one, and so has a watchdog. */
    private final boolean hasInnerWatchdog;

    /** What ended a write's commit that got no reply. */
    private volatile @Nullable Throwable lostCommit;

    private WatchedConnection(
            Connection connection,
            @Nullable Call borrower,
            @Nullable GatedPool pool,
            long commitWaitNanos,
            Runnable onClose) {
        this.commitWaitNanos = commitWaitNanos;
        this.onClose = onClose;
        this.connection = connection;
        this.borrower = borrower;
        this.pool = pool;
        this.watchdog = new ConnectionWatchdog(connection, Mono.defer(() -> {
            Mono<Void> discard = pool == null ? null : pool.discard(connection);
            return discard == null ? Mono.empty() : discard.doOnTerminate(onClose);
        }));
        this.hasInnerWatchdog = watchdogOf(connection) != null;
    }

    /** Null unless {@link #around} made this object. */
    static @Nullable ConnectionWatchdog watchdogOf(Object connection) {
        return Proxy.isProxyClass(connection.getClass())
                        && Proxy.getInvocationHandler(connection) instanceof WatchedConnection watched
                ? watched.watchdog
                : null;
    }

    static Object around(
            Connection connection,
            @Nullable Call borrower,
            @Nullable GatedPool pool,
            long commitWaitNanos,
            Runnable onClose) {
        return proxy(connection, new WatchedConnection(connection, borrower, pool, commitWaitNanos, onClose));
    }

    private static Object proxy(Object target, InvocationHandler handler) {
        Class<?>[] types = Stream.of(ClassUtils.getAllInterfaces(target))
                .filter(type -> Modifier.isPublic(type.getModifiers()))
                .toArray(Class<?>[]::new);
        return Proxy.newProxyInstance(target.getClass().getClassLoader(), types, handler);
    }

    private static @Nullable Object call(Object proxy, Object target, Method method, @Nullable Object[] arguments)
            throws Throwable {
        if (method.getName().equals("equals") && method.getParameterCount() == 1) {
            return proxy == arguments[0];
        }
        return AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
        Object result = call(proxy, connection, method, arguments);
        if (result == null) {
            return null;
        }
        return switch (method.getName()) {
            case "createStatement" -> watch(result, StatementKind.of((String) Objects.requireNonNull(arguments[0])));
            case "createBatch" -> watch(result, StatementKind.COMPOUND_WRITE);
            case "commitTransaction" -> commit((Publisher<?>) result, true);
            case "setAutoCommit" ->
                Boolean.TRUE.equals(arguments[0]) ? commit((Publisher<?>) result, false) : control(result);
            // Once a rollback is asked for, nothing in the transaction can take effect.
            case "close" -> close((Publisher<?>) result).doFirst(() -> transaction.end(false));
            case "rollbackTransaction" -> rollback(result).doFirst(() -> transaction.end(false));
            case "beginTransaction",
                    "createSavepoint",
                    "releaseSavepoint",
                    "rollbackTransactionToSavepoint",
                    "setLockWaitTimeout",
                    "setStatementTimeout",
                    "setTransactionIsolationLevel" -> control(result);
            default -> result;
        };
    }

    private Mono<?> control(Object operation) {
        return Mono.deferContextual(context ->
                Mono.from(watchdog.inTurn(watchdog.control(deadlineOf(callIn(context)), (Publisher<?>) operation))));
    }

    private Mono<?> rollback(Object rollback) {
        return Mono.defer(() -> {
            // Spring rolls back after a failed commit, and reports what that gives. No rollback can settle this one.
            Throwable lost = lostCommit;
            if (lost != null) {
                return Mono.error(new OutcomeUnknownException(lost));
            }
            // The server rolls back the transaction of an aborted connection by itself.
            return control(rollback).onErrorComplete(error -> watchdog.isAborted());
        });
    }

    private Mono<Void> close(Publisher<?> close) {
        return watchdog.lastInTurn(() -> {
            Mono<Void> discard = pool != null && watchdog.isAborted() ? pool.discard(connection) : null;
            return (discard != null ? discard : Mono.from(close).then())
                    .doOnTerminate(onClose)
                    .doOnCancel(onClose);
        });
    }

    private Object watch(Object statement, StatementKind kind) {
        return proxy(statement, (proxy, method, arguments) -> {
            Object result = call(proxy, statement, method, arguments);
            if (method.getName().equals("execute") && result instanceof Publisher<?> results) {
                return watchdog.inTurn(Flux.deferContextual(context -> {
                    Call call = callIn(context);
                    DeadlineScope deadline = deadlineOf(call);
                    boolean writes = takesEffectAtOnce(context, kind);
                    Flux<Object> sent = Flux.from(results);
                    Flux<Object> executed = call != null && writes ? awaited(sent, call, call.beginWrite()) : sent;
                    return call == null || (deadline == null && !call.isUnderBreaker())
                            ? executed
                            : watched(executed, call, deadline).map(each -> watchResult(each, call, deadline, writes));
                }));
            }
            return result == statement ? proxy : result;
        });
    }

    /** A driver may report a statement's error only when its result is read, and the statement may run until then. */
    private Object watchResult(Object result, Call call, @Nullable DeadlineScope deadline, boolean writes) {
        return proxy(result, (proxy, method, arguments) -> {
            Object read = call(proxy, result, method, arguments);
            if (read instanceof Publisher<?> values) {
                Publisher<?> reading =
                        writes ? Flux.defer(() -> awaited(values, call, call.beginWriteEvenIfLate())) : values;
                Flux<?> watched = watched(reading, call, deadline);
                return read instanceof Mono<?> ? watched.singleOrEmpty() : watched;
            }
            return read instanceof Result filtered ? watchResult(filtered, call, deadline, writes) : read;
        });
    }

    private <T> Flux<T> watched(Publisher<T> operation, Call call, @Nullable DeadlineScope deadline) {
        return watchdog.statement(
                deadline, Flux.from(operation).doOnError(error -> DatabaseFailures.report(call, error)));
    }

    private @Nullable DeadlineScope deadlineOf(@Nullable Call call) {
        return call == null || hasInnerWatchdog ? null : call.deadline();
    }

    private @Nullable Call callIn(ContextView context) {
        return context.getOrDefault(Call.class, borrower);
    }

    /** Notes a statement that is about to be sent, and returns whether it is a write that needs no commit. */
    private boolean takesEffectAtOnce(ContextView context, StatementKind kind) {
        Call call = callIn(context);
        boolean inTransaction = !connection.isAutoCommit();
        if (inTransaction) {
            transaction.add(call, kind);
        }
        if (kind == StatementKind.QUERY || (inTransaction && kind != StatementKind.COMMITTING)) {
            return false;
        }
        if (call == null) {
            noteWriteOfNoCall(context);
        }
        return true;
    }

    /** Makes the call wait for a write's reply, also after its deadline. */
    private <T> Flux<T> awaited(Publisher<T> reply, Call call, WriteLog.Pending write) {
        // R2DBC reports a statement's errors inside its results, which a caller that has left never reads. So the write
        // counts from the start.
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
                        error -> deadline != null
                                && ConnectionWatchdog.hasPassed(deadline)
                                && (watchdog.isAborted() || isBrokenConnection(error)),
                        OutcomeUnknownException::new);
    }

    private static void noteWriteOfNoCall(ContextView context) {
        if (!context.hasKey(Request.class)) {
            UntracedWrites.sentWithoutContext();
        }
    }

    private Mono<?> commit(Publisher<?> commit, boolean onlyInTime) {
        return Mono.deferContextual(context -> {
            Call call = callIn(context);
            if (call == null && transaction.holdsWrite()) {
                noteWriteOfNoCall(context);
            }
            if (watchdog.isAborted()) {
                transaction.end(false);
                return Mono.error(
                        new R2dbcRollbackException("The connection was closed at a deadline, before its commit"));
            }
            WriteLog.Pending write;
            try {
                write = call == null || !transaction.holdsWrite()
                        ? null
                        : onlyInTime ? call.beginWrite() : call.beginWriteEvenIfLate();
            } catch (DeadlineExceededException late) {
                transaction.end(false);
                return control(connection.rollbackTransaction())
                        .onErrorComplete()
                        .then(Mono.error(late));
            }
            AtomicBoolean ended = new AtomicBoolean();
            Consumer<Boolean> end = mayHaveCommitted -> {
                if (ended.compareAndSet(false, true)) {
                    boolean wrote = transaction.end(mayHaveCommitted);
                    if (write != null) {
                        write.end(wrote);
                    }
                }
            };
            Mono<?> sent = write == null
                    ? control(commit)
                    : Mono.from(watchdog.inTurn(
                            watchdog.control(deadlineOf(call), commitWaitNanos, watchdog.untilAborted(commit))));
            return sent.doOnSuccess(nothing -> end.accept(true))
                    .doOnError(error -> end.accept(!(error instanceof R2dbcException refusal
                            && SqlStates.rejectsCommit(refusal.getSqlState()))))
                    .doOnError(error -> DatabaseFailures.report(call, error))
                    .onErrorMap(
                            error -> write != null && (watchdog.isAborted() || isBrokenConnection(error)), error -> {
                                lostCommit = error;
                                return new OutcomeUnknownException(error);
                            })
                    .doOnCancel(() -> {
                        if (ended.compareAndSet(false, true)) {
                            boolean wrote = transaction.end(true);
                            if (write != null) {
                                ConnectionWatchdog.endUnanswered(deadlineOf(call), () -> write.end(wrote));
                            }
                        }
                    });
        });
    }

    /** SQLSTATE class 08 is a connection exception. A driver that reports one by itself may give no state. */
    private static boolean isBrokenConnection(Throwable error) {
        return error instanceof R2dbcNonTransientResourceException broken
                && Objects.requireNonNullElse(broken.getSqlState(), "08").startsWith("08");
    }
}
