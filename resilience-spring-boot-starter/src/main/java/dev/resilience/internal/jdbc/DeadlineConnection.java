package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.sql.StatementKind;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.transaction.Transactions;
import java.io.Closeable;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import net.ttddyy.dsproxy.ConnectionInfo;
import net.ttddyy.dsproxy.listener.MethodExecutionContext;
import net.ttddyy.dsproxy.listener.MethodExecutionListener;
import net.ttddyy.dsproxy.proxy.ProxyConfig;
import net.ttddyy.dsproxy.proxy.ProxyJdbcObject;
import net.ttddyy.dsproxy.proxy.ResultSetProxyLogicFactory;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;

/**
 * Intercepts each call to one borrowed connection, its statements and its result sets. An interrupt can close an H2
 * file for everyone, and does not stop a PostgreSQL query. So it is held back, and the statement is cancelled.
 */
final class DeadlineConnection implements MethodExecutionListener {
    private static final long ABORT_AFTER_NANOS = 3_000_000_000L;

    private final Connection connection;
    private final Runnable onClose;
    private final ConnectionWrites writes;
    private final List<Interrupter> heldUntilClose = new ArrayList<>(0);
    private @Nullable Interrupter heldInterrupter;
    private @Nullable DeadlineScope deadline;
    private DeadlineScope.@Nullable Timer cancelTimer;
    private @Nullable RuntimeException abortCause;
    private int depth;
    private @Nullable Long firstCancel;

    private DeadlineConnection(Connection connection, Runnable onClose) {
        this.onClose = onClose;
        this.connection = connection;
        this.writes = new ConnectionWrites(connection);
    }

    static Connection around(Connection connection) {
        return around(connection, true, () -> {});
    }

    /** Overload control needs only the statements and the close, and leaves out the costly result sets. */
    static Connection around(Connection connection, boolean withResultSets, Runnable onClose) {
        DeadlineConnection listener = new DeadlineConnection(connection, onClose);
        ProxyConfig.Builder builder =
                ProxyConfig.Builder.create().methodListener(listener).queryListener(listener.writes);
        if (withResultSets) {
            builder.resultSetProxyLogicFactory(ResultSetProxyLogicFactory.DEFAULT)
                    .generatedKeysProxyLogicFactory(ResultSetProxyLogicFactory.DEFAULT);
        }
        ProxyConfig proxies = builder.build();
        return proxies.getJdbcProxyFactory().createConnection(connection, new ConnectionInfo(), proxies);
    }

    /**
     * Returns the pool's own connection for a wrapped one, so that the pool recognizes it. Other arguments are
     * unchanged.
     */
    static @Nullable Object unwrap(@Nullable Object argument) {
        if (!(argument instanceof Connection)) {
            return argument;
        }
        return argument instanceof ProxyJdbcObject proxy
                ? proxy.getTarget()
                : Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(argument), argument);
    }

    @Override
    public void beforeMethod(MethodExecutionContext call) {
        String method = call.getMethod().getName();
        if (mayComeFromOtherThread(method) || depth++ > 0) {
            return;
        }
        heldInterrupter = Interrupter.hold();
        try {
            if (method.equals("commit")) {
                beforeCommit();
            } else if (turnsOnAutoCommit(call)) {
                writes.beforeAutoCommit();
            } else if (method.equals("addBatch")) {
                writes.beforeStatement(StatementKind.QUERY); // It is not sent yet, but is part of the transaction.
            } else if (changesRow(method)) {
                writes.beforeStatement(StatementKind.ATOMIC_WRITE);
            } else if (method.startsWith("execute") || method.equals("next")) {
                DeadlineScope limit = CurrentCall.deadline();
                deadline = limit;
                if (limit != null) {
                    limit.check(null);
                    if (call.getTarget() instanceof Statement statement) {
                        firstCancel = null;
                        cancelTimer = limit.repeatOnExpiry(
                                () -> cancel(statement, limit.time().nanos()));
                    }
                }
            }
        } catch (RuntimeException refused) {
            depth--;
            Interrupter.resume(heldInterrupter);
            throw refused;
        }
    }

    private static boolean turnsOnAutoCommit(MethodExecutionContext call) {
        return call.getMethod().getName().equals("setAutoCommit") && (Boolean) call.getMethodArgs()[0];
    }

    private static boolean reachesDatabase(String method) {
        return method.startsWith("execute")
                || method.startsWith("prepare")
                || method.equals("next")
                || method.equals("commit");
    }

    private static boolean changesRow(String method) {
        return method.equals("insertRow") || method.equals("updateRow") || method.equals("deleteRow");
    }

    /** JDBC lets other threads make these calls while a statement runs. */
    private static boolean mayComeFromOtherThread(String method) {
        return method.equals("cancel") || method.equals("abort");
    }

    private void beforeCommit() {
        try {
            if (abortCause != null) {
                throw abortCause;
            }
            writes.beforeCommit();
        } catch (RuntimeException refused) {
            abortCause = null;
            try {
                connection.rollback(); // Otherwise the return to autocommit would commit.
            } catch (SQLException e) {
                refused.addSuppressed(e);
            }
            writes.afterRollback();
            throw refused;
        }
    }

    private void cancel(Statement statement, long now) {
        if (firstCancel == null) {
            firstCancel = now;
        }
        try {
            if (now - firstCancel < ABORT_AFTER_NANOS) {
                statement.cancel();
            } else {
                connection.abort(Runnable::run); // The database does not answer, so the connection is of no more use.
            }
        } catch (SQLException | RuntimeException e) {
            LogFactory.getLog(DeadlineConnection.class).debug("Could not stop a statement at its deadline", e);
        }
    }

    @Override
    public void afterMethod(MethodExecutionContext call) {
        String method = call.getMethod().getName();
        if (mayComeFromOtherThread(method) || --depth > 0) {
            return;
        }
        try {
            if (call.getThrown() instanceof SQLException failure && reachesDatabase(method)) {
                DatabaseFailures.report(CurrentCall.get(), failure);
            }
            if (method.equals("unwrap") && call.getResult() != null && !(call.getTarget() instanceof ResultSet)) {
                writes.unwrapped();
            }
            if (cancelTimer != null) {
                cancelTimer.close();
                cancelTimer = null;
                if (firstCancel != null) {
                    clearPendingCancel();
                }
                if (firstCancel != null && call.getThrown() != null && deadline != null) {
                    throw markAborted(deadline.exceeded(call.getThrown()));
                }
            } else if (method.equals("commit") || turnsOnAutoCommit(call)) {
                writes.afterCommit(call.getThrown());
            } else if (changesRow(method)) {
                writes.afterStatement(call.getThrown());
            } else if (method.equals("rollback")) {
                abortCause = null;
                if (call.getMethod().getParameterCount() == 0) {
                    writes.afterRollback();
                }
            } else if (method.equals("close") && call.getTarget() instanceof Connection) {
                onClose.run();
                writes.afterClose();
                heldUntilClose.forEach(Interrupter::resume);
                heldUntilClose.clear();
            } else if (heldInterrupter != null
                    && leadsToDriver(call.getResult())
                    && !heldUntilClose.contains(heldInterrupter)) {
                heldUntilClose.add(heldInterrupter);
                heldInterrupter = null;
            }
        } finally {
            Interrupter.resume(heldInterrupter);
        }
    }

    /**
     * H2 keeps a cancel that came too late with the cached query, and applies it to the next user. Setting the schema
     * clears that cache.
     */
    private void clearPendingCancel() {
        try {
            if (connection.getMetaData().getDatabaseProductName().equals("H2")) {
                connection.setSchema(connection.getSchema());
            }
        } catch (SQLException | RuntimeException e) {
            LogFactory.getLog(DeadlineConnection.class).debug("Could not reset a connection after a cancel", e);
        }
    }

    /** After a cancel, PostgreSQL aborts the whole transaction, and would turn its commit into a silent rollback. */
    private RuntimeException markAborted(RuntimeException timeout) {
        try {
            if (!connection.getAutoCommit()) {
                abortCause = timeout;
            }
        } catch (SQLException closed) {
            abortCause = timeout;
        }
        if (abortCause != null && Libraries.HAS_TRANSACTIONS) {
            Transactions.markRollbackOnly();
        }
        return timeout;
    }

    /** Whether this result can make the driver do I/O where we do not see it. */
    private static boolean leadsToDriver(@Nullable Object result) {
        if (result == null || result instanceof ProxyJdbcObject) {
            return false;
        }
        return result instanceof Connection
                || result instanceof Statement
                || result instanceof ResultSet
                || result instanceof DatabaseMetaData
                || result instanceof Blob
                || result instanceof Clob
                || result instanceof SQLXML
                || result instanceof Closeable;
    }
}
