package dev.resilience.internal.jdbc;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.GetConnectionTimeoutException;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.resilience.internal.support.Libraries;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a gate must know of a connection pool.
 *
 * @param users how many hold a connection or wait inside the pool
 * @param timeoutMillis how long a borrower may wait, or at most 0 for no limit
 * @param timedOut makes the exception that the pool throws after that time
 */
record PoolFigures(
        IntSupplier size, IntSupplier users, LongSupplier timeoutMillis, Function<String, SQLException> timedOut) {
    private static final boolean HAS_HIKARI = Libraries.isPresent("com.zaxxer.hikari.HikariDataSource");
    private static final boolean HAS_DRUID = Libraries.isPresent("com.alibaba.druid.pool.DruidDataSource");

    /** Null unless this is a HikariCP or Druid pool. */
    static @Nullable PoolFigures of(Object dataSource) {
        PoolFigures hikari = HAS_HIKARI ? Hikari.of(dataSource) : null;
        return hikari == null && HAS_DRUID ? Druid.of(dataSource) : hikari;
    }

    private static final class Hikari {
        static @Nullable PoolFigures of(Object dataSource) {
            return dataSource instanceof HikariDataSource pool
                    ? new PoolFigures(
                            pool::getMaximumPoolSize,
                            () -> users(pool.getHikariPoolMXBean()),
                            pool::getConnectionTimeout,
                            SQLTransientConnectionException::new)
                    : null;
        }

        private static int users(@Nullable HikariPoolMXBean started) {
            return started == null
                    ? Integer.MAX_VALUE
                    : started.getActiveConnections() + started.getThreadsAwaitingConnection();
        }
    }

    private static final class Druid {
        static @Nullable PoolFigures of(Object dataSource) {
            return dataSource instanceof DruidDataSource pool
                    ? new PoolFigures(
                            pool::getMaxActive,
                            () -> pool.getActiveCount() + pool.getNotEmptyWaitThreadCount(),
                            pool::getMaxWait,
                            GetConnectionTimeoutException::new)
                    : null;
        }
    }
}
