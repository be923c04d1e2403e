package dev.resilience.internal.jdbc;

import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Knows which of a pool's connections came back a moment ago, and so whether the next borrower will get one that the
 * pool does not validate. It reads the real clock, as the pool does.
 */
final class RecentConnections {
    /** This leaves a margin for the time between our reading of the clock and the pool's. */
    private static final long RECENT_NANOS = TimeUnit.MILLISECONDS.toNanos(ConnectionPool.TRUSTED_MILLIS) * 4 / 5;

    /** The latest reading is shared by all threads, so it is not replaced more often. */
    private static final long READING_NANOS = RECENT_NANOS / 100;

    private final ConnectionPool pool;

    /** A return counts from the clock's latest reading. That saves one, and can only make a connection seem older. */
    private volatile long latestReading = System.nanoTime();

    /** By the driver's connection. Whenever a new one comes, those that are not recent leave. No connection is asked whether
     * it is closed, since Connector/J may answer that only after another thread's query. */
    private final Map<Connection, Usage> all = new ConcurrentHashMap<>();

    @SuppressWarnings("ThreadLocalUsage") // There is one for each pool.
    private final ThreadLocal<@Nullable Usage> lastReturned = new ThreadLocal<>();

    /** Loans are told apart, since the pool may lend a connection again before its return is noted here. */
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

    /** Notes that the connection is in use. Run the result on the thread that has given it back in good order. */
    Runnable lend(Connection driver) {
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
     * HikariCP first offers a thread the connection that it last returned, and Druid lends the one that came back last.
     * So neither validates if that thread's connection is free and recent, or if all free ones are recent.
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
