package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.sql.ConnectionOptions;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/**
 * Intercepts one data source's {@code getConnection}. It waits at the pool's gate, borrows within the deadline, and
 * wraps the connection.
 */
final class ConnectionLender implements MethodInterceptor {
    private static final boolean HAS_DYNAMIC_DATASOURCE =
            Libraries.isPresent("com.baomidou.dynamic.datasource.tx.ConnectionProxy");

    private final ConnectionOptions options;
    private final @Nullable PoolBorrower borrower;
    private final @Nullable RoutedPools routedPools;
    private final @Nullable GatedPool gatedPool;

    /** For connections whose pool is not known. */
    private final CancelLimiter cancels = new CancelLimiter();

    private record Borrowed(
            @Nullable Object connection, @Nullable PoolBorrower from) {}

    ConnectionLender(String name, Object dataSource, ConnectionOptions options) {
        this.options = options;
        borrower = PoolBorrower.of(dataSource);
        routedPools = RoutedPools.of(dataSource);
        gatedPool = borrower == null ? null : new GatedPool(name, borrower.pool, options::overload);
    }

    /**
     * Replaces a wrapped connection with the pool's own, so that the pool recognizes it. Other arguments are unchanged.
     */
    static @Nullable Object unwrap(@Nullable Object argument) {
        if (!(argument instanceof Connection)) {
            return argument;
        }
        return argument instanceof WatchedConnection watched
                ? watched.target()
                : Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(argument), argument);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Call call = CurrentCall.get();
        DeadlineScope deadline = call == null ? null : call.deadline();
        boolean gated = options.usesGates();
        boolean guarded = deadline != null || (call != null && (call.writes() != null || call.isUnderBreaker()));
        boolean tracked =
                (borrower != null && borrower.tracksConnections()) || (routedPools != null && routedPools.hasPools());
        if (!guarded && !gated && !options.watchesAll() && !tracked) {
            return invocation.proceed();
        }
        GatedPool.Loan loan = gated && gatedPool != null ? gatedPool.enqueue(call, invocation.getArguments()) : null;
        ConnectionWatchdog watchdog = newWatchdog();
        Object borrowed = null;
        Object lent = null;
        Interrupter interrupter = Interrupter.hold(); // It would break the creation of a proxy class.
        try {
            Borrowed result = deadline == null
                    ? borrow(invocation, loan, null)
                    : watchdog.borrow(deadline, () -> borrow(invocation, loan, deadline));
            borrowed = result.connection();
            lent = borrowed instanceof Connection connection
                    ? lend(connection, watchdog, result.from(), invocation, loan)
                    : borrowed;
            return lent;
        } catch (SQLException failure) {
            DatabaseFailures.report(call, failure);
            throw failure;
        } finally {
            if (lent == null || lent == borrowed) {
                watchdog.stop();
            }
            if (lent == null && borrowed instanceof Connection unusable) {
                closeQuietly(unusable);
            }
            if (lent == null && loan != null) {
                loan.close();
            }
            Interrupter.resume(interrupter);
        }
    }

    private static void closeQuietly(Connection connection) {
        try {
            connection.close();
        } catch (SQLException | RuntimeException e) {
            LogFactory.getLog(ConnectionLender.class).debug("Could not close a connection that was never lent", e);
        }
    }

    private Borrowed borrow(
            MethodInvocation invocation, GatedPool.@Nullable Loan loan, @Nullable DeadlineScope deadline)
            throws SQLException {
        long waitedMillis = loan == null ? 0 : loan.await();
        @Nullable Object[] arguments = invocation.getArguments();
        DataSource target = routedPools == null || arguments.length > 0 ? null : routedPools.choose();
        PoolBorrower from = routedPools == null || target == null ? borrower : routedPools.borrowerOf(target);
        boolean withPassword = arguments.length > 1;
        Connection connection = from == null || withPassword
                ? null
                : from.borrow(deadline, GatedPool.timeoutMillis(from.pool, arguments), waitedMillis);
        if (connection != null) {
            return new Borrowed(connection, from);
        }
        return new Borrowed(target == null ? proceed(invocation) : target.getConnection(), from);
    }

    private static @Nullable Object proceed(MethodInvocation invocation) throws SQLException {
        try {
            return invocation.proceed();
        } catch (Throwable thrown) {
            throw PoolBorrower.asSqlException(thrown);
        }
    }

    private Connection lend(
            Connection borrowed,
            ConnectionWatchdog watchdog,
            @Nullable PoolBorrower from,
            MethodInvocation invocation,
            GatedPool.@Nullable Loan loan)
            throws SQLException {
        if (loan == null
                && (borrowed instanceof WatchedConnection
                        || (HAS_DYNAMIC_DATASOURCE && DynamicDataSourceTransactions.wrapInner(borrowed, this)))) {
            return borrowed;
        }
        if (from != null) {
            watchdog.useCancelLimiter(from.cancels);
        }
        WatchedConnection watched = wrap(borrowed, watchdog);
        Connection driver = watchdog.driver();
        Runnable noteReturn = from == null || driver == null ? null : from.markBorrowed(driver);
        Connection lent =
                invocation.getMethod().getReturnType().isInstance(watched) ? watched : proxyOfPoolsType(watched);
        watched.lend(lent, reusable -> {
            if (noteReturn != null && reusable) {
                noteReturn.run();
            }
            if (loan != null) {
                loan.close();
            }
        });
        if (loan != null) {
            loan.attach(borrowed);
        }
        return lent;
    }

    /** Wraps a connection that was not borrowed through {@link #invoke}. */
    WatchedConnection watch(Connection borrowed) throws SQLException {
        return wrap(borrowed, newWatchdog());
    }

    private ConnectionWatchdog newWatchdog() {
        return new ConnectionWatchdog(cancels, options.commitWaitNanos());
    }

    private static WatchedConnection wrap(Connection borrowed, ConnectionWatchdog watchdog) throws SQLException {
        watchdog.setDriver(ConnectionPool.driverOf(borrowed));
        return new ForwardingConnection(borrowed, watchdog);
    }

    /**
     * For a pool that declares its own connection type, as Druid does. The standard JDBC methods go through the
     * wrapper.
     */
    private static Connection proxyOfPoolsType(WatchedConnection watched) {
        ProxyFactory proxy = new ProxyFactory(watched.target());
        proxy.setProxyTargetClass(true);
        proxy.addAdvice((MethodInterceptor) invocation -> {
            Method called = invocation.getMethod();
            Method standard =
                    ClassUtils.getMethodIfAvailable(Connection.class, called.getName(), called.getParameterTypes());
            return standard == null || !standard.getReturnType().equals(called.getReturnType())
                    ? invocation.proceed()
                    : AopUtils.invokeJoinpointUsingReflection(watched, standard, invocation.getArguments());
        });
        return (Connection) proxy.getProxy();
    }
}
