package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.lang.reflect.UndeclaredThrowableException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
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

    /** A thread that borrows for a caller waits this much longer, so that the caller gets its timeout and not the pool's. */
    private static final long OUTLAST_MILLIS = 1000;

    private final JdbcSwitches switches;
    private final @Nullable ConnectionPool pool;
    private final @Nullable GatedPool gate;
    private final Cancels cancels = new Cancels();

    /** It is kept from the first borrow under a deadline on, and must then see every borrow. */
    private volatile @Nullable RecentConnections recent;

    ConnectionLender(String name, Object dataSource, JdbcSwitches switches) {
        this.switches = switches;
        pool = ConnectionPool.of(dataSource);
        gate = pool == null ? null : new GatedPool(name, pool, switches::overload);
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
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Call call = CurrentCall.get();
        DeadlineScope deadline = call == null ? null : call.deadline();
        boolean gated = switches.usesGates();
        boolean guarded = deadline != null || (call != null && (call.writes() != null || call.isUnderBreaker()));
        if (!guarded && !gated && !switches.wrapsAll() && recent == null) {
            return invocation.proceed();
        }
        GatedPool.Loan loan = gated && gate != null ? gate.ask(call, invocation.getArguments()) : null;
        Object borrowed = null;
        Object lent = null;
        Interrupter held = Interrupter.hold(); // An interrupt would break the wait for a proxy's class.
        try {
            borrowed = deadline == null
                    ? borrow(invocation, loan, null)
                    : PoolWait.until(deadline, () -> Optional.ofNullable(borrow(invocation, loan, deadline)))
                            .orElse(null);
            lent = borrowed instanceof Connection connection ? lend(connection, invocation, loan) : borrowed;
            return lent;
        } catch (SQLException failure) {
            DatabaseFailures.report(call, failure);
            throw failure;
        } finally {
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

    private @Nullable Object borrow(
            MethodInvocation invocation, GatedPool.@Nullable Loan loan, @Nullable DeadlineScope deadline)
            throws SQLException {
        long waitedMillis = loan == null ? 0 : loan.await();
        boolean withPassword = invocation.getArguments().length > 1;
        if (pool == null || withPassword) {
            return proceed(invocation);
        }
        boolean mayBlock = deadline != null && recentOf(pool).poolMayValidate();
        if ((!mayBlock && waitedMillis == 0) || !pool.isPlain()) {
            return proceed(invocation);
        }
        // The waits at the gate and in the pool share the pool's one timeout.
        long timeout = GatedPool.timeoutMillis(pool, invocation.getArguments());
        long left = timeout > 0 ? Math.max(1, timeout - waitedMillis) : Long.MAX_VALUE;
        if (deadline == null || !mayBlock) {
            return timeout > 0 ? pool.borrow(left) : proceed(invocation);
        }
        long needed = TimeUnit.NANOSECONDS.toMillis(deadline.remainingNanos()) + OUTLAST_MILLIS;
        Connection validated = borrowOnAnotherThread(pool, deadline, Math.min(left, needed));
        if (!pool.tracesBorrowers()) {
            return validated;
        }
        validated.close(); // This thread borrows it again, so that a report of a leak shows the right stack.
        return proceed(invocation);
    }

    private RecentConnections recentOf(ConnectionPool pool) {
        RecentConnections known = recent;
        return known != null ? known : startTracking(pool);
    }

    private synchronized RecentConnections startTracking(ConnectionPool pool) {
        RecentConnections known = Objects.requireNonNullElseGet(recent, () -> new RecentConnections(pool));
        recent = known;
        return known;
    }

    private static @Nullable Object proceed(MethodInvocation invocation) throws SQLException {
        try {
            return invocation.proceed();
        } catch (Throwable thrown) {
            throw asSqlException(thrown);
        }
    }

    /** Throws the error itself if it is unchecked. */
    private static SQLException asSqlException(@Nullable Throwable error) {
        if (error instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        if (error instanceof Error fatal) {
            throw fatal;
        }
        if (error instanceof SQLException failure) {
            return failure;
        }
        throw new UndeclaredThrowableException(error);
    }

    /**
     * A pool starts, and validates an idle connection, on the thread that borrows. Nothing can end that I/O, since the
     * connection is not handed out yet. So another thread does it, and gives the connection back if the caller has left.
     */
    private Connection borrowOnAnotherThread(ConnectionPool pool, DeadlineScope deadline, long timeoutMillis)
            throws SQLException {
        CompletableFuture<Connection> borrowed = new CompletableFuture<>();
        deadline.time().execute(this, () -> {
            try {
                if (!borrowed.isDone()) {
                    Connection connection = pool.borrow(timeoutMillis);
                    Connection driver = ConnectionPool.driverOf(connection);
                    if (driver != null) {
                        recentOf(pool).lend(driver); // Until the caller wakes, others would count on it.
                    }
                    if (!borrowed.complete(connection)) {
                        connection.close();
                    }
                }
            } catch (Throwable thrown) {
                borrowed.completeExceptionally(thrown);
            }
        });
        try {
            return borrowed.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            if (borrowed.cancel(false) || borrowed.isCompletedExceptionally()) {
                throw new SQLException("Interrupted while the pool was checking or opening a connection", e);
            }
            return borrowed.join();
        } catch (ExecutionException e) {
            throw asSqlException(e.getCause());
        }
    }

    private Connection lend(Connection borrowed, MethodInvocation invocation, GatedPool.@Nullable Loan loan)
            throws SQLException {
        if (loan == null
                && (borrowed instanceof WatchedConnection
                        || (HAS_DYNAMIC_DATASOURCE && DynamicDataSourceTransactions.wrapInner(borrowed, this)))) {
            return borrowed;
        }
        WatchedConnection watched = watch(borrowed);
        RecentConnections tracked = recent;
        Connection driver = watched.watch.driver();
        Runnable noteReturn = tracked == null || driver == null ? null : tracked.lend(driver);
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
        return new ForwardingConnection(
                borrowed, new ConnectionWatch(ConnectionPool.driverOf(borrowed), cancels, switches.commitWaitNanos()));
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
