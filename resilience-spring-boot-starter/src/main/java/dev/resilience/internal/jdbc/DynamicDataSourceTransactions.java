package dev.resilience.internal.jdbc;

import com.baomidou.dynamic.datasource.tx.ConnectionProxy;
import com.baomidou.dynamic.datasource.tx.TransactionContext;
import dev.resilience.core.DeadlineExceededException;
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
 * Supports dynamic-datasource's {@code @DSTransactional}. It lends out a connection that ignores commits, and later
 * commits the connections inside, one data source after the other. So those inner connections are the ones to wrap.
 */
final class DynamicDataSourceTransactions implements InvocationHandler {
    /** The transaction of which this thread last committed a part. */
    private static final ThreadLocal<@Nullable String> COMMITTING = new ThreadLocal<>();

    private final Connection wrapped;
    private final String transaction = TransactionContext.getXID();

    private interface Part extends Connection {}

    private DynamicDataSourceTransactions(Connection wrapped) {
        this.wrapped = wrapped;
    }

    /** Returns false for any other library's connection. The same one is lent many times, and wrapped once. */
    static boolean wrapInner(Connection borrowed) {
        if (!(borrowed instanceof ConnectionProxy lent)) {
            return false;
        }
        if (!(lent.getConnection() instanceof Part)) {
            lent.setConnection((Connection) Proxy.newProxyInstance(
                    Part.class.getClassLoader(),
                    new Class<?>[] {Part.class},
                    new DynamicDataSourceTransactions(DeadlineConnection.around(lent.getConnection()))));
        }
        return true;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
        if (!method.getName().equals("commit")) {
            return AopUtils.invokeJoinpointUsingReflection(wrapped, method, arguments);
        }
        commit();
        return null;
    }

    /** The deadline is checked only before the first part, so that it never splits a transaction. */
    private void commit() throws SQLException {
        Call call = CurrentCall.get();
        if (call != null && transaction.equals(COMMITTING.get())) {
            CurrentCall.set(call.forkWithoutDeadline());
        }
        try {
            wrapped.commit();
            COMMITTING.set(transaction);
        } catch (DeadlineExceededException late) {
            // After any other type of exception, the library would leave the remaining connections open.
            throw new SQLTimeoutException(late.getMessage(), late);
        } finally {
            CurrentCall.set(call);
        }
    }
}
