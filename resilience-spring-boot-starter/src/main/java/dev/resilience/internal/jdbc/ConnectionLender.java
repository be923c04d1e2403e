package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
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

/** Intercepts one data source's {@code getConnection}: passes the gate, borrows within the deadline, and wraps the result. */
final class ConnectionLender implements MethodInterceptor {
    private static final boolean HAS_DYNAMIC_DATASOURCE =
            Libraries.isPresent("com.baomidou.dynamic.datasource.tx.ConnectionProxy");

    private final JdbcSwitches switches;
    private final @Nullable PoolBorrower own;
    private final @Nullable RoutedPools routed;
    private final @Nullable GatedPool gate;

    /** For connections whose pool is not known. */
    private final Cancels cancels = new Cancels();

    private record Borrowed(
            @Nullable Object connection, @Nullable PoolBorrower from) {}

    ConnectionLender(String name, Object dataSource, JdbcSwitches switches) {
        this.switches = switches;
        own = PoolBorrower.of(dataSource);
        routed = RoutedPools.of(dataSource);
        gate = own == null ? null : new GatedPool(name, own.pool, switches::overload);
    }

    /** Returns the pool's own connection for a wrapped one, so that the pool recognizes it. Others are unchanged. */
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
        boolean gated = switches.usesGates();
        boolean guarded = deadline != null || (call != null && (call.writes() != null || call.isUnderBreaker()));
        boolean tracked = (own != null && own.mustSeeEveryBorrow()) || (routed != null && routed.hasPools());
        if (!guarded && !gated && !switches.wrapsAll() && !tracked) {
            return invocation.proceed();
        }
        GatedPool.Loan loan = gated && gate != null ? gate.ask(call, invocation.getArguments()) : null;
        ConnectionWatch watch = newWatch();
        Object borrowed = null;
        Object lent = null;
        Interrupter held = Interrupter.hold(); // An interrupt would break the wait for a proxy's class.
        try {
            Borrowed result = deadline == null
                    ? borrow(invocation, loan, null)
                    : watch.borrow(deadline, () -> borrow(invocation, loan, deadline));
            borrowed = result.connection();
            lent = borrowed instanceof Connection connection
                    ? lend(connection, watch, result.from(), invocation, loan)
                    : borrowed;
            return lent;
        } catch (SQLException failure) {
            DatabaseFailures.report(call, failure);
            throw failure;
        } finally {
            if (lent == null || lent == borrowed) {
                watch.stop();
            }
            if (lent == null && borrowed instanceof Connection unusable) {
                closeQuietly(unusable);
            }
            if (lent == null && loan != null) {
                loan.close();
            }
            Interrupter.resume(held);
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
        DataSource target = routed == null || arguments.length > 0 ? null : routed.choose();
        PoolBorrower from = routed == null || target == null ? own : routed.borrowerOf(target);
        boolean withPassword = arguments.length > 1;
        Connection inTime = from == null || withPassword
                ? null
                : from.borrow(deadline, GatedPool.timeoutMillis(from.pool, arguments), waitedMillis);
        if (inTime != null) {
            return new Borrowed(inTime, from);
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
            ConnectionWatch watch,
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
            watch.cancelThrough(from.cancels);
        }
        WatchedConnection watched = wrap(borrowed, watch);
        Connection driver = watch.driver();
        Runnable noteReturn = from == null || driver == null ? null : from.lend(driver);
        Connection lent = invocation.getMethod().getReturnType().isInstance(watched) ? watched : ofSameType(watched);
        watched.lend(lent, reusable -> {
            if (noteReturn != null && reusable) {
                noteReturn.run();
            }
            if (loan != null) {
                loan.close();
            }
        });
        if (loan != null) {
            loan.lend(borrowed);
        }
        return lent;
    }

    WatchedConnection watch(Connection borrowed) throws SQLException {
        return wrap(borrowed, newWatch());
    }

    private ConnectionWatch newWatch() {
        return new ConnectionWatch(cancels, switches.commitWaitNanos());
    }

    private static WatchedConnection wrap(Connection borrowed, ConnectionWatch watch) throws SQLException {
        watch.setDriver(ConnectionPool.driverOf(borrowed));
        return new ForwardingConnection(borrowed, watch);
    }

    /** For a pool that declares its own connection type, as Druid does. The standard JDBC methods go through the wrapper. */
    private static Connection ofSameType(WatchedConnection watched) {
        ProxyFactory proxy = new ProxyFactory(watched.target());
        proxy.setProxyTargetClass(true);
        proxy.addAdvice((MethodInterceptor) invocation -> {
            Method own = invocation.getMethod();
            Method standard = ClassUtils.getMethodIfAvailable(Connection.class, own.getName(), own.getParameterTypes());
            return standard == null || !standard.getReturnType().equals(own.getReturnType())
                    ? invocation.proceed()
                    : AopUtils.invokeJoinpointUsingReflection(watched, standard, invocation.getArguments());
        });
        return (Connection) proxy.getProxy();
    }
}
