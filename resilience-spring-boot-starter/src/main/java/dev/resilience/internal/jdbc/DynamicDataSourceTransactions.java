package dev.resilience.internal.jdbc;

import com.baomidou.dynamic.datasource.tx.ConnectionProxy;
import com.baomidou.dynamic.datasource.tx.TransactionContext;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/**
 * Supports dynamic-datasource's {@code @DSTransactional}. That library returns a connection that ignores commits, and
 * later commits the inner connections, one data source after the other. So the inner connections must be wrapped.
 */
final class DynamicDataSourceTransactions implements InvocationHandler {
    /** The ID of the last transaction in which this thread committed a connection. */
    private static final ThreadLocal<@Nullable String> COMMITTING = new ThreadLocal<>();

    private final WatchedConnection wrapped;
    private final String transaction = TransactionContext.getXID();

    /** Marks an inner connection that is already wrapped. */
    private interface Part extends Connection {}

    private DynamicDataSourceTransactions(WatchedConnection wrapped) {
        this.wrapped = wrapped;
    }

    /**
     * Returns false if the connection is not dynamic-datasource's. A connection that is borrowed again is not wrapped
     * again.
     */
    static boolean wrapInner(Connection borrowed, ConnectionLender lender) throws SQLException {
        if (!(borrowed instanceof ConnectionProxy lent)) {
            return false;
        }
        Connection inner = lent.getConnection();
        if (!(inner instanceof Part)) {
            lent.setConnection((Connection) Proxy.newProxyInstance(
                    Part.class.getClassLoader(),
                    new Class<?>[] {Part.class},
                    new DynamicDataSourceTransactions(
                            inner instanceof WatchedConnection watched ? watched : lender.watch(inner))));
        }
        return true;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
        if (method.getName().equals("rollback") && wrapped.hasUnknownOutcome()) {
            return null; // The commit has reported this, and the other connections must still be rolled back.
        }
        if (!method.getName().equals("commit")) {
            return AopUtils.invokeJoinpointUsingReflection(wrapped, method, arguments);
        }
        commit();
        return null;
    }

    /** The deadline is checked only before the first connection's commit, so that it never splits a transaction. */
    private void commit() throws SQLException {
        Call call = CurrentCall.get();
        if (call != null && transaction.equals(COMMITTING.get())) {
            wrapped.watchdog.keepDeadline(); // This still limits the wait for the commit's reply.
            CurrentCall.set(call.forkWithoutDeadline());
        }
        try {
            wrapped.commit();
            COMMITTING.set(transaction);
        } catch (DeadlineExceededException late) {
            // After any other type of exception, the library would leave the remaining connections open.
            throw new SQLTimeoutException(late.getMessage(), late);
        } catch (OutcomeUnknownException unknown) {
            throw new SQLException(unknown.getMessage(), unknown);
        } finally {
            CurrentCall.set(call);
        }
    }
}
