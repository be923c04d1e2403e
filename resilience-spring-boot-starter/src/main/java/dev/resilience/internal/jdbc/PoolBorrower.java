package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.DeadlineScope;
import java.lang.reflect.UndeclaredThrowableException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Borrows from one HikariCP or Druid pool, so that neither the pool's start nor its validation blocks a caller beyond
 * the deadline.
 */
final class PoolBorrower {
    /**
     * A thread that borrows for a caller waits this long beyond the deadline, so that the caller gets its own timeout
     * and not the pool's.
     */
    private static final long EXTRA_WAIT_MILLIS = 1000;

    final ConnectionPool pool;
    final CancelLimiter cancels = new CancelLimiter();

    /** Created by the first borrow under a deadline. From then on, every borrow must be reported to it. */
    private volatile @Nullable RecentConnections recent;

    private PoolBorrower(ConnectionPool pool) {
        this.pool = pool;
    }

    /** Returns null for any other kind of data source. */
    static @Nullable PoolBorrower of(Object dataSource) {
        ConnectionPool pool = ConnectionPool.of(dataSource);
        return pool == null ? null : new PoolBorrower(pool);
    }

    boolean tracksConnections() {
        return recent != null;
    }

    /**
     * Returns null if the caller should borrow in the ordinary way.
     *
     * @param timeout the pool's timeout in milliseconds, which the waits at the gate and in the pool share
     */
    @Nullable
    Connection borrow(@Nullable DeadlineScope deadline, long timeout, long waitedMillis) throws SQLException {
        boolean mayBlock = deadline != null && recent().poolMayValidate();
        if ((!mayBlock && waitedMillis == 0) || !pool.runsNoApplicationCode()) {
            return null;
        }
        long left = timeout > 0 ? Math.max(1, timeout - waitedMillis) : Long.MAX_VALUE;
        if (deadline == null || !mayBlock) {
            return timeout > 0 ? pool.borrow(left) : null;
        }
        long needed = TimeUnit.NANOSECONDS.toMillis(deadline.remainingNanos()) + EXTRA_WAIT_MILLIS;
        Connection validated = borrowOnAnotherThread(deadline, Math.min(left, needed));
        if (!pool.tracesBorrowers()) {
            return validated;
        }
        validated.close(); // This thread borrows it again, so that a leak report shows the right stack trace.
        return null;
    }

    /** See {@link RecentConnections#markBorrowed}. Returns null if connections are not tracked yet. */
    @Nullable
    Runnable markBorrowed(Connection driver) {
        RecentConnections tracked = recent;
        return tracked == null ? null : tracked.markBorrowed(driver);
    }

    private RecentConnections recent() {
        RecentConnections known = recent;
        return known != null ? known : startTracking();
    }

    private synchronized RecentConnections startTracking() {
        RecentConnections known = Objects.requireNonNullElseGet(recent, () -> new RecentConnections(pool));
        recent = known;
        return known;
    }

    /**
     * A pool starts, and validates an idle connection, on the thread that borrows. Nothing can stop that I/O, because
     * the connection is not available yet. So another thread borrows, and returns the connection to the pool if the
     * caller has stopped waiting.
     */
    private Connection borrowOnAnotherThread(DeadlineScope deadline, long timeoutMillis) throws SQLException {
        CompletableFuture<Connection> borrowed = new CompletableFuture<>();
        deadline.time().execute(this, () -> {
            try {
                if (!borrowed.isDone()) {
                    Connection connection = pool.borrow(timeoutMillis);
                    Connection driver = ConnectionPool.driverOf(connection);
                    if (driver != null) {
                        recent().markBorrowed(driver); // Otherwise it counts as idle until the caller wakes.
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

    /** Throws the error itself if it is unchecked. */
    static SQLException asSqlException(@Nullable Throwable error) {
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
}
