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

/** Adapts a HikariCP or Druid pool for gates and deadlines. Only {@link #borrow} blocks. */
abstract sealed class ConnectionPool {
    /** By default, neither pool validates a connection that was returned less than this long ago. */
    static final long SKIP_VALIDATION_MILLIS = 500;

    private static final boolean HAS_HIKARI = Libraries.isPresent("com.zaxxer.hikari.HikariDataSource");
    private static final boolean HAS_DRUID = Libraries.isPresent("com.alibaba.druid.pool.DruidDataSource");

    private final boolean overridesGetConnection;

    private ConnectionPool(Object pool, Class<?> type) {
        overridesGetConnection = Stream.of(pool.getClass().getMethods())
                .anyMatch(method -> method.getName().equals("getConnection")
                        && !method.getDeclaringClass().isAssignableFrom(type));
    }

    /** Returns null for any other kind of data source. */
    static @Nullable ConnectionPool of(Object dataSource) {
        ConnectionPool hikari = HAS_HIKARI ? Hikari.of(dataSource) : null;
        return hikari == null && HAS_DRUID ? Druid.of(dataSource) : hikari;
    }

    /**
     * Returns the driver's connection inside a HikariCP or Druid connection. It returns null for any other connection,
     * because that could be lazy. It also returns null if the inner connection is already watched, which happens when
     * the pool opens its connections through another bean.
     */
    static @Nullable Connection driverOf(Connection borrowed) throws SQLException {
        boolean pooled = (HAS_HIKARI && Hikari.isPooled(borrowed)) || (HAS_DRUID && Druid.isPooled(borrowed));
        Connection driver = pooled && !(borrowed instanceof SpringProxy) ? borrowed.unwrap(Connection.class) : null;
        return driver instanceof WatchedConnection ? null : driver;
    }

    abstract boolean isClosed();

    abstract int size();

    /** How many borrowers hold a connection or wait inside the pool. */
    abstract int borrowers();

    /** How many connections are idle. Until the pool has started, this is {@code Integer.MAX_VALUE}. */
    abstract int idle();

    /** How long a borrower may wait. Zero or less means no limit. */
    abstract long timeoutMillis();

    /** The exception that the pool throws after that time. */
    abstract SQLException timeoutException(String message);

    /** Whether it validates even a connection that was returned within {@link #SKIP_VALIDATION_MILLIS}. */
    abstract boolean validatesAll();

    /** Whether it keeps each borrower's stack, to report leaks. */
    abstract boolean tracesBorrowers();

    /**
     * Whether a borrow runs none of the application's code. Such code may read a thread-local value, such as a tenant.
     */
    boolean runsNoApplicationCode() {
        return !overridesGetConnection;
    }

    /** Borrows with the given timeout instead of the pool's own. */
    abstract Connection borrow(long timeoutMillis) throws SQLException;

    private static final class Hikari extends ConnectionPool {
        private final HikariDataSource pool;
        private final boolean validatesAll =
                Long.getLong("com.zaxxer.hikari.aliveBypassWindowMs", SKIP_VALIDATION_MILLIS) < SKIP_VALIDATION_MILLIS;

        private Hikari(HikariDataSource pool) {
            super(pool, HikariDataSource.class);
            this.pool = pool;
        }

        static @Nullable ConnectionPool of(Object dataSource) {
            return dataSource instanceof HikariDataSource pool ? new Hikari(pool) : null;
        }

        static boolean isPooled(Connection connection) {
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
        int borrowers() {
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
        SQLException timeoutException(String message) {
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

    /** Druid's counts take a lock that it holds while it starts, so they are read only after that. */
    private static final class Druid extends ConnectionPool {
        private final DruidDataSource pool;

        private Druid(DruidDataSource pool) {
            super(pool, DruidDataSource.class);
            this.pool = pool;
        }

        static @Nullable ConnectionPool of(Object dataSource) {
            return dataSource instanceof DruidDataSource pool ? new Druid(pool) : null;
        }

        static boolean isPooled(Connection connection) {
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
        int borrowers() {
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
        SQLException timeoutException(String message) {
            return new GetConnectionTimeoutException(message);
        }

        @Override
        boolean validatesAll() {
            return pool.isTestOnBorrow()
                    || (pool.isTestWhileIdle() && pool.getTimeBetweenEvictionRunsMillis() < SKIP_VALIDATION_MILLIS);
        }

        @Override
        boolean tracesBorrowers() {
            return pool.isRemoveAbandoned();
        }

        @Override
        boolean runsNoApplicationCode() {
            return super.runsNoApplicationCode()
                    && pool.getProxyFilters().stream()
                            .allMatch(filter -> filter.getClass().getName().startsWith("com.alibaba.druid."));
        }

        @Override
        Connection borrow(long timeoutMillis) throws SQLException {
            return pool.getConnection(timeoutMillis);
        }
    }
}
