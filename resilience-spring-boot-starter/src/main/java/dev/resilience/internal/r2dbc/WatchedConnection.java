package dev.resilience.internal.r2dbc;

import dev.resilience.core.DeadlineExceededException;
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
 * Reports what one borrowed connection writes to the call that subscribes. It is a proxy, so that it keeps the
 * driver's own interfaces.
 */
final class WatchedConnection implements InvocationHandler {
    private final Connection connection;
    private final @Nullable Call borrower;
    private final Runnable onClose;
    private final OpenTransaction transaction = new OpenTransaction();

    private WatchedConnection(Connection connection, @Nullable Call borrower, Runnable onClose) {
        this.onClose = onClose;
        this.connection = connection;
        this.borrower = borrower;
    }

    static Object around(Connection connection, @Nullable Call borrower, Runnable onClose) {
        return proxy(connection, new WatchedConnection(connection, borrower, onClose));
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
            case "setAutoCommit" -> Boolean.TRUE.equals(arguments[0]) ? commit((Publisher<?>) result, false) : result;
            // Once a rollback is asked for, nothing in the transaction can take effect.
            case "close" ->
                Mono.from((Publisher<?>) result)
                        .doFirst(() -> transaction.end(false))
                        .doOnTerminate(onClose)
                        .doOnCancel(onClose);
            case "rollbackTransaction" -> Mono.from((Publisher<?>) result).doFirst(() -> transaction.end(false));
            default -> result;
        };
    }

    private Object watch(Object statement, StatementKind kind) {
        return proxy(statement, (proxy, method, arguments) -> {
            Object result = call(proxy, statement, method, arguments);
            if (method.getName().equals("execute") && result instanceof Publisher<?> results) {
                return Flux.deferContextual(context -> {
                    Call call = callIn(context);
                    Flux<Object> watched = execute(context, kind, Flux.from(results));
                    return call == null || !call.isUnderBreaker()
                            ? watched
                            : watched.doOnError(error -> DatabaseFailures.report(call, error))
                                    .map(each -> reportingFailures(each, call));
                });
            }
            return result == statement ? proxy : result;
        });
    }

    /** A driver may report a statement's error only when its result is read. */
    private static Object reportingFailures(Object result, Call call) {
        return proxy(result, (proxy, method, arguments) -> {
            Object read = call(proxy, result, method, arguments);
            if (read instanceof Mono<?> one) {
                return one.doOnError(error -> DatabaseFailures.report(call, error));
            }
            if (read instanceof Publisher<?> many) {
                return Flux.from(many).doOnError(error -> DatabaseFailures.report(call, error));
            }
            return read instanceof Result filtered ? reportingFailures(filtered, call) : read;
        });
    }

    private @Nullable Call callIn(ContextView context) {
        return context.getOrDefault(Call.class, borrower);
    }

    private Flux<Object> execute(ContextView context, StatementKind kind, Flux<Object> results) {
        Call call = callIn(context);
        boolean inTransaction = !connection.isAutoCommit();
        if (inTransaction) {
            transaction.add(call, kind);
        }
        if (kind == StatementKind.QUERY || (inTransaction && kind != StatementKind.COMMITTING)) {
            return results;
        }
        if (call == null) {
            noteWriteOfNoCall(context);
            return results;
        }
        DeadlineScope deadline = call.deadline();
        if (deadline != null) {
            deadline.check(null);
        }
        // R2DBC cannot stop a statement, and reports its errors inside the results. So it counts from the start, and
        // no caller waits for it past the deadline.
        WriteLog log = call.writes();
        if (log != null) {
            log.markWritten();
        }
        return results.doOnNext(result -> call.beginWriteEvenIfLate().end(true));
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
            WriteLog.Pending write;
            try {
                write = call == null || !transaction.holdsWrite()
                        ? null
                        : onlyInTime ? call.beginWrite() : call.beginWriteEvenIfLate();
            } catch (DeadlineExceededException late) {
                transaction.end(false);
                return Mono.from(connection.rollbackTransaction()).then(Mono.error(late));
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
            return Mono.from(commit)
                    .doOnSuccess(nothing -> end.accept(true))
                    .doOnError(error -> end.accept(!(error instanceof R2dbcException refusal
                            && SqlStates.rejectsCommit(refusal.getSqlState()))))
                    .doOnError(error -> DatabaseFailures.report(call, error))
                    .doOnCancel(() -> end.accept(true));
        });
    }
}
