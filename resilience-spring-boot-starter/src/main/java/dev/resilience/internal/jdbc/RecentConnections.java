package dev.resilience.internal.jdbc;

import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which of a pool's connections were returned recently, to predict whether the pool will validate the next one
 * that it lends. It reads the system clock, as the pool does.
 */
final class RecentConnections {
    /** This leaves a margin for the time between our reading of the clock and the pool's. */
    private static final long RECENT_NANOS =
            TimeUnit.MILLISECONDS.toNanos(ConnectionPool.SKIP_VALIDATION_MILLIS) * 4 / 5;

    /** All threads share the latest clock reading, so it is updated at most this often. */
    private static final long READING_NANOS = RECENT_NANOS / 100;

    private final ConnectionPool pool;

    /** Serves as the time of a return. That saves reading the clock, and can only make a connection seem older. */
    private volatile long latestReading = System.nanoTime();

    /**
     * The key is the driver's connection. Adding an entry removes those that are not recent. {@code isClosed()} is not
     * used for that, because in Connector/J it may block until another thread's query ends.
     */
    private final Map<Connection, Usage> all = new ConcurrentHashMap<>();

    @SuppressWarnings("ThreadLocalUsage") // There is one for each pool.
    private final ThreadLocal<@Nullable Usage> lastReturned = new ThreadLocal<>();

    /** Loans are numbered, because the pool may lend a connection again before its return is recorded here. */
    private static final class Usage {
        final AtomicInteger loan = new AtomicInteger();
        final AtomicInteger returnedLoan = new AtomicInteger();
        volatile long returnedAt;

        boolean isRecent(long now) {
            return returnedLoan.get() == loan.get() && now - returnedAt < RECENT_NANOS;
        }
    }

    RecentConnections(ConnectionPool pool) {
        this.pool = pool;
    }

    /**
     * Records that the connection is in use. If it is returned in a usable state, run the result on the thread that
     * returned it.
     */
    Runnable markBorrowed(Connection driver) {
        Usage known = all.get(driver);
        Usage usage = known != null ? known : add(driver);
        int loan = usage.loan.get() + 1;
        usage.loan.setRelease(loan);
        return () -> {
            if (usage.returnedAt != latestReading) {
                usage.returnedAt = latestReading;
            }
            usage.returnedLoan.setRelease(loan);
            lastReturned.set(usage);
            all.putIfAbsent(driver, usage);
        };
    }

    private long now() {
        long now = System.nanoTime();
        if (now - latestReading > READING_NANOS) {
            latestReading = now;
        }
        return now;
    }

    private Usage add(Connection driver) {
        long now = now();
        all.values().removeIf(usage -> !usage.isRecent(now));
        return all.computeIfAbsent(driver, absent -> new Usage());
    }

    /**
     * HikariCP first offers a thread the connection that this thread last returned, and Druid lends the one that was
     * returned last. So neither validates if the thread's connection is idle and recent, or if all idle ones are
     * recent.
     */
    boolean poolMayValidate() {
        if (pool.validatesAll()) {
            return pool.idle() > 0;
        }
        long now = now();
        Usage own = lastReturned.get();
        if (own != null && own.isRecent(now)) {
            return false;
        }
        int unknown = pool.idle();
        for (Usage each : all.values()) {
            unknown -= each.isRecent(now) ? 1 : 0;
        }
        return unknown > 0;
    }
}
