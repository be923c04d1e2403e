package dev.resilience.benchmarks.surge.server;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;

/** The work behind each route. */
public class Backend {
    public static final int CONNECTIONS = 10;
    /** How many calls the second resource takes at a time. */
    public static final int REPORTS = 2;
    /** The mean length of a query, which takes 15 to 40 ms and is more often long than short. */
    public static final double QUERY_SECONDS = 0.015 + 0.025 * 2 / 3;

    public enum Work {
        /** A query that holds one of the pool's connections. */
        POOL,
        /** A call as long as a query, behind a semaphore that no guard can see. */
        SEMAPHORE,
        /** A query that holds a connection while it waits for the database, which runs only 10 at a time. */
        BUSY_DATABASE,
        /** A call as long as a query, to a service that never queues. */
        REMOTE,
        /** 5 ms of processor time. */
        CPU
    }

    public enum Trouble {
        NONE,
        FIFTY_PERCENT_SLOWER,
        FIVE_TIMES_SLOWER,
        PARTNER_HANGS,
        PARTNER_TIMES_OUT
    }

    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final Semaphore bottleneck = new Semaphore(CONNECTIONS, true);
    private final Semaphore reports = new Semaphore(REPORTS, true);
    private final DataSource pool;
    private final @Nullable DataSource reportPool;
    private final Work work;
    private final double scale;
    /** The power of a uniform random number that gives queries of 15 to 40 ms their mean. */
    private final double skew;

    private volatile Trouble trouble = Trouble.NONE;

    Backend(
            DataSource pool,
            @Qualifier("reportPool") ObjectProvider<DataSource> reportPool,
            @Value("${work:POOL}") Work work,
            @Value("${query-scale:1}") double scale,
            @Value("${query-mean-seconds:" + QUERY_SECONDS + "}") double meanSeconds)
            throws SQLException {
        this.pool = pool;
        this.reportPool = reportPool.getIfAvailable();
        this.work = work;
        this.scale = scale;
        skew = 0.025 / (meanSeconds - 0.015) - 1;
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("create table stock (id int primary key, sold int) as values (1, 0)");
        }
    }

    void begin(Trouble trouble) {
        this.trouble = trouble;
    }

    String work() {
        return switch (work) {
            case POOL -> holding(pool, this::query);
            case SEMAPHORE -> holding(bottleneck, this::query);
            case BUSY_DATABASE -> holding(pool, () -> holding(bottleneck, this::query));
            case REMOTE -> query();
            case CPU -> compute();
        };
    }

    /** Uses only the second resource: a small pool if there is one, or else a semaphore. */
    String report() {
        return reportPool == null ? holding(reports, this::query) : holding(reportPool, this::query);
    }

    /** A transaction as long as a query. All of them lock the same row, and wait for it with a connection in hand. */
    String sellHotItem() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.executeUpdate("update stock set sold = sold + 1 where id = 1");
            String result = query();
            connection.commit();
            return result;
        }
    }

    private String query() {
        return pause(queryMillis());
    }

    private String compute() {
        long end = threads.getCurrentThreadCpuTime() + 5_000_000;
        while (threads.getCurrentThreadCpuTime() < end) {
            Thread.onSpinWait();
        }
        return "done";
    }

    private static String holding(DataSource pool, Supplier<String> call) {
        try (Connection connection = pool.getConnection()) {
            String result = call.get();
            connection.clearWarnings();
            return result;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String holding(Semaphore semaphore, Supplier<String> call) {
        semaphore.acquireUninterruptibly();
        try {
            return call.get();
        } finally {
            semaphore.release();
        }
    }

    /** A call to a service that only one feature uses. */
    String partner() {
        Trouble now = trouble;
        if (now == Trouble.PARTNER_TIMES_OUT) {
            pause(3_000);
            throw new IllegalStateException("The partner timed out");
        }
        return pause(now == Trouble.PARTNER_HANGS ? 600_000 : queryMillis());
    }

    double queryMillis() {
        double factor = trouble == Trouble.FIVE_TIMES_SLOWER ? 5 : trouble == Trouble.FIFTY_PERCENT_SLOWER ? 1.5 : 1;
        return scale * factor * (15 + 25 * Math.pow(ThreadLocalRandom.current().nextDouble(), skew));
    }

    /** Unlike {@code Thread.sleep} on Java 17, this does not round to milliseconds. */
    static String pause(double millis) {
        long end = System.nanoTime() + (long) (millis * 1e6);
        for (long left;
                (left = end - System.nanoTime()) > 0 && !Thread.currentThread().isInterrupted(); ) {
            LockSupport.parkNanos(left);
        }
        return "done";
    }
}
