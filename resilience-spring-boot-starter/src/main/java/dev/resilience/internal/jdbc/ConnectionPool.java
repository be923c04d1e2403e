package dev.resilience.internal.jdbc;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.DruidPooledConnection;
import com.alibaba.druid.pool.GetConnectionTimeoutException;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.pool.ProxyConnection;
import dev.resilience.internal.support.Libraries;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;

/** What gates and deadlines must know of a HikariCP or Druid pool. Only {@link #borrow} blocks. */
abstract sealed class ConnectionPool {
    /** By default, neither pool validates a connection that came back less than this long ago. */
    static final long TRUSTED_MILLIS = 500;

    private static final boolean HAS_HIKARI = Libraries.isPresent("com.zaxxer.hikari.HikariDataSource");
    private static final boolean HAS_DRUID = Libraries.isPresent("com.alibaba.druid.pool.DruidDataSource");

    private final boolean overridden;

    private ConnectionPool(Object pool, Class<?> type) {
        overridden = Stream.of(pool.getClass().getMethods())
                .anyMatch(method -> method.getName().equals("getConnection")
                        && !method.getDeclaringClass().isAssignableFrom(type));
    }

    /** Null for any other data source. */
    static @Nullable ConnectionPool of(Object dataSource) {
        ConnectionPool hikari = HAS_HIKARI ? Hikari.of(dataSource) : null;
        return hikari == null && HAS_DRUID ? Druid.of(dataSource) : hikari;
    }

    /**
     * The driver's connection in one of these pools' own. Null for any other, which could be lazy, and if it is watched
     * already, because the pool opens its connections through another bean.
     */
    static @Nullable Connection driverOf(Connection borrowed) throws SQLException {
        boolean pooled = (HAS_HIKARI && Hikari.lent(borrowed)) || (HAS_DRUID && Druid.lent(borrowed));
        Connection driver = pooled && !(borrowed instanceof SpringProxy) ? borrowed.unwrap(Connection.class) : null;
        return driver instanceof WatchedConnection ? null : driver;
    }

    abstract boolean isClosed();

    abstract int size();

    /** How many hold a connection or wait inside the pool. */
    abstract int users();

    /** How many connections are free. Until the pool has started, any number may be. */
    abstract int idle();

    /** How long a borrower may wait, or at most 0 for no limit. */
    abstract long timeoutMillis();

    /** The exception that the pool throws after that time. */
    abstract SQLException timedOut(String message);

    /** Whether it validates even a connection that came back within {@link #TRUSTED_MILLIS}. */
    abstract boolean validatesAll();

    /** Whether it keeps each borrower's stack, to report leaks. */
    abstract boolean tracesBorrowers();

    /** Whether no code of the application's takes part in a borrow. Such code may read its thread's state, such as a tenant. */
    boolean isPlain() {
        return !overridden;
    }

    /** Borrows with another timeout than the pool's own. */
    abstract Connection borrow(long timeoutMillis) throws SQLException;

    private static final class Hikari extends ConnectionPool {
        private final HikariDataSource pool;
        private final boolean validatesAll =
                Long.getLong("com.zaxxer.hikari.aliveBypassWindowMs", TRUSTED_MILLIS) < TRUSTED_MILLIS;

        private Hikari(HikariDataSource pool) {
            super(pool, HikariDataSource.class);
            this.pool = pool;
        }

        static @Nullable ConnectionPool of(Object dataSource) {
            return dataSource instanceof HikariDataSource pool ? new Hikari(pool) : null;
        }

        static boolean lent(Connection connection) {
            return connection instanceof ProxyConnection;
        }

        @Override
        boolean isClosed() {
            return pool.isClosed();
        }

        @Override
        int size() {
            return pool.getMaximumPoolSize();
        }

        @Override
        int users() {
            HikariPoolMXBean started = pool.getHikariPoolMXBean();
            return started == null
                    ? Integer.MAX_VALUE
                    : started.getActiveConnections() + started.getThreadsAwaitingConnection();
        }

        @Override
        int idle() {
            HikariPoolMXBean started = pool.getHikariPoolMXBean();
            return started == null ? Integer.MAX_VALUE : started.getIdleConnections();
        }

        @Override
        long timeoutMillis() {
            return pool.getConnectionTimeout();
        }

        @Override
        SQLException timedOut(String message) {
            return new SQLTransientConnectionException(message);
        }

        @Override
        boolean validatesAll() {
            return validatesAll;
        }

        @Override
        boolean tracesBorrowers() {
            return pool.getLeakDetectionThreshold() > 0;
        }

        @Override
        Connection borrow(long timeoutMillis) throws SQLException {
            return pool.getHikariPoolMXBean() instanceof HikariPool started && !pool.isClosed()
                    ? started.getConnection(timeoutMillis)
                    : pool.getConnection();
        }
    }

    /** Its counts take a lock, which it holds while it opens its first connections. */
    private static final class Druid extends ConnectionPool {
        private final DruidDataSource pool;

        private Druid(DruidDataSource pool) {
            super(pool, DruidDataSource.class);
            this.pool = pool;
        }

        static @Nullable ConnectionPool of(Object dataSource) {
            return dataSource instanceof DruidDataSource pool ? new Druid(pool) : null;
        }

        static boolean lent(Connection connection) {
            return connection instanceof DruidPooledConnection;
        }

        @Override
        boolean isClosed() {
            return pool.isClosed();
        }

        @Override
        int size() {
            return pool.getMaxActive();
        }

        @Override
        int users() {
            return pool.isInited() ? pool.getActiveCount() + pool.getNotEmptyWaitThreadCount() : Integer.MAX_VALUE;
        }

        @Override
        int idle() {
            return pool.isInited() ? pool.getPoolingCount() : Integer.MAX_VALUE;
        }

        @Override
        long timeoutMillis() {
            return pool.getMaxWait();
        }

        @Override
        SQLException timedOut(String message) {
            return new GetConnectionTimeoutException(message);
        }

        @Override
        boolean validatesAll() {
            return pool.isTestOnBorrow()
                    || (pool.isTestWhileIdle() && pool.getTimeBetweenEvictionRunsMillis() < TRUSTED_MILLIS);
        }

        @Override
        boolean tracesBorrowers() {
            return pool.isRemoveAbandoned();
        }

        @Override
        boolean isPlain() {
            return super.isPlain()
                    && pool.getProxyFilters().stream()
                            .allMatch(filter -> filter.getClass().getName().startsWith("com.alibaba.druid."));
        }

        @Override
        Connection borrow(long timeoutMillis) throws SQLException {
            return pool.getConnection(timeoutMillis);
        }
    }
}
