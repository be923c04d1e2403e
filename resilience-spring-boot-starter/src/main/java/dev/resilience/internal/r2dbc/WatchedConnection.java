package dev.resilience.internal.r2dbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.sql.StatementKind;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.Result;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * A borrowed connection. It passes its operations to a {@link ConnectionWatchdog} and a {@link ConnectionWrites}, on
 * behalf of the call that subscribes to them. It is a proxy, so that it keeps the driver's own interfaces.
 */
final class WatchedConnection implements InvocationHandler {
    private final Connection connection;
    private final @Nullable Call borrower;
    private final @Nullable GatedPool pool;
    private final Runnable onClose;
    private final ConnectionWatchdog watchdog;
    private final ConnectionWrites writes;

    private WatchedConnection(
            Connection connection,
            @Nullable Call borrower,
            @Nullable GatedPool pool,
            long commitWaitNanos,
            Runnable onClose) {
        this.onClose = onClose;
        this.connection = connection;
        this.borrower = borrower;
        this.pool = pool;
        this.watchdog = new ConnectionWatchdog(connection, watchdogOf(connection) != null, Mono.defer(() -> {
            Mono<Void> discard = pool == null ? null : pool.discard(connection);
            return discard == null ? Mono.empty() : discard.doOnTerminate(onClose);
        }));
        this.writes = new ConnectionWrites(connection, watchdog, commitWaitNanos);
    }

    /** Returns null unless {@link #around} created this object. */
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
        List<Class<?>> types = new ArrayList<>(ClassUtils.getAllInterfacesAsSet(target));
        types.removeIf(type -> !Modifier.isPublic(type.getModifiers()));
        return Proxy.newProxyInstance(target.getClass().getClassLoader(), ClassUtils.toClassArray(types), handler);
    }

    private static @Nullable Object forward(Object proxy, Object target, Method method, @Nullable Object[] arguments)
            throws Throwable {
        if (method.getName().equals("equals") && method.getParameterCount() == 1) {
            return proxy == arguments[0];
        }
        return AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
        Object result = forward(proxy, connection, method, arguments);
        if (result == null) {
            return null;
        }
        return switch (method.getName()) {
            case "createStatement" ->
                watchStatement(result, StatementKind.of((String) Objects.requireNonNull(arguments[0])));
            case "createBatch" -> watchStatement(result, StatementKind.COMPOUND_WRITE);
            case "commitTransaction" ->
                Mono.deferContextual(context -> writes.commit((Publisher<?>) result, callIn(context), context));
            case "setAutoCommit" ->
                Boolean.TRUE.equals(arguments[0])
                        ? Mono.deferContextual(
                                context -> writes.enableAutoCommit((Publisher<?>) result, callIn(context), context))
                        : control(result);
            case "close" ->
                close((Publisher<?>) result).doFirst(writes::discardTransaction).then(writes.afterClose());
            case "rollbackTransaction" -> writes.rollback(control(result));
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
        return Mono.deferContextual(context -> watchdog.control(callIn(context), (Publisher<?>) operation));
    }

    private Mono<Void> close(Publisher<?> close) {
        return watchdog.closeAfterStop(() -> {
            Mono<Void> discard = pool != null && watchdog.isAborted() ? pool.discard(connection) : null;
            return (discard != null ? discard : Mono.from(close).then())
                    .doOnTerminate(onClose)
                    .doOnCancel(onClose);
        });
    }

    private Object watchStatement(Object statement, StatementKind kind) {
        return proxy(statement, (proxy, method, arguments) -> {
            Object result = forward(proxy, statement, method, arguments);
            if (method.getName().equals("execute") && result instanceof Publisher<?> results) {
                return watchdog.afterStop(Flux.deferContextual(context -> {
                    Call call = callIn(context);
                    DeadlineScope deadline = watchdog.deadlineOf(call);
                    boolean isWrite = writes.beforeStatement(call, context, kind);
                    Flux<Object> sent = Flux.from(results);
                    Flux<Object> executed =
                            call != null && isWrite ? writes.awaitReply(sent, call, call.beginWrite()) : sent;
                    return call == null || (deadline == null && !call.isUnderBreaker())
                            ? executed
                            : underDeadline(executed, call, deadline)
                                    .map(each -> watchResult(each, call, deadline, isWrite));
                }));
            }
            return result == statement ? proxy : result;
        });
    }

    /** A driver may report a statement's error only when its result is read, and the statement may run until then. */
    private Object watchResult(Object result, Call call, @Nullable DeadlineScope deadline, boolean isWrite) {
        return proxy(result, (proxy, method, arguments) -> {
            Object read = forward(proxy, result, method, arguments);
            if (read instanceof Publisher<?> values) {
                Publisher<?> reading = isWrite
                        ? Flux.defer(() -> writes.awaitReply(values, call, call.beginWriteEvenIfLate()))
                        : values;
                Flux<?> watched = underDeadline(reading, call, deadline);
                return read instanceof Mono<?> ? watched.singleOrEmpty() : watched;
            }
            return read instanceof Result filtered ? watchResult(filtered, call, deadline, isWrite) : read;
        });
    }

    private <T> Flux<T> underDeadline(Publisher<T> operation, Call call, @Nullable DeadlineScope deadline) {
        return watchdog.statement(
                deadline, Flux.from(operation).doOnError(error -> DatabaseFailures.report(call, error)));
    }

    private @Nullable Call callIn(ContextView context) {
        return context.getOrDefault(Call.class, borrower);
    }
}
