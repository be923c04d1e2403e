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

/** Borrows from one HikariCP or Druid pool, so that neither its start nor its validation holds a caller past a deadline. */
final class PoolBorrower {
    /** A thread that borrows for a caller waits this much longer, so that the caller gets its timeout and not the pool's. */
    private static final long OUTLAST_MILLIS = 1000;

    final ConnectionPool pool;
    final Cancels cancels = new Cancels();

    /** It is kept from the first borrow under a deadline on, and must then see every borrow. */
    private volatile @Nullable RecentConnections recent;

    private PoolBorrower(ConnectionPool pool) {
        this.pool = pool;
    }

    /** Null for any other data source. */
    static @Nullable PoolBorrower of(Object dataSource) {
        ConnectionPool pool = ConnectionPool.of(dataSource);
        return pool == null ? null : new PoolBorrower(pool);
    }

    boolean mustSeeEveryBorrow() {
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
        if ((!mayBlock && waitedMillis == 0) || !pool.isPlain()) {
            return null;
        }
        long left = timeout > 0 ? Math.max(1, timeout - waitedMillis) : Long.MAX_VALUE;
        if (deadline == null || !mayBlock) {
            return timeout > 0 ? pool.borrow(left) : null;
        }
        long needed = TimeUnit.NANOSECONDS.toMillis(deadline.remainingNanos()) + OUTLAST_MILLIS;
        Connection validated = borrowOnAnotherThread(deadline, Math.min(left, needed));
        if (!pool.tracesBorrowers()) {
            return validated;
        }
        validated.close(); // This thread borrows it again, so that a report of a leak shows the right stack.
        return null;
    }

    /** As {@link RecentConnections#lend}. Null while nobody needs to know. */
    @Nullable
    Runnable lend(Connection driver) {
        RecentConnections tracked = recent;
        return tracked == null ? null : tracked.lend(driver);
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
     * A pool starts, and validates an idle connection, on the thread that borrows. Nothing can end that I/O, since the
     * connection is not handed out yet. So another thread does it, and gives the connection back if the caller has left.
     */
    private Connection borrowOnAnotherThread(DeadlineScope deadline, long timeoutMillis) throws SQLException {
        CompletableFuture<Connection> borrowed = new CompletableFuture<>();
        deadline.time().execute(this, () -> {
            try {
                if (!borrowed.isDone()) {
                    Connection connection = pool.borrow(timeoutMillis);
                    Connection driver = ConnectionPool.driverOf(connection);
                    if (driver != null) {
                        recent().lend(driver); // Until the caller wakes, others would count on it.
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
