package dev.resilience.benchmarks.surge.server;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.springframework.beans.factory.annotation.Value;

/** The work behind each route. */
public class Backend {
    public static final int CONNECTIONS = 10;
    /** The mean length of a query, which takes 15 to 40 ms and is more often long than short. */
    public static final double QUERY_SECONDS = 0.015 + 0.025 * 2 / 3;

    public enum Work {
        /** A query that holds one of the pool's connections. */
        POOL,
        /** A call as long as a query, to a service that never queues. */
        REMOTE,
        /** 5 ms of processor time. */
        CPU
    }

    public enum Trouble {
        NONE,
        HALF_AS_SLOW_AGAIN,
        FIVE_TIMES_SLOWER,
        PARTNER_HANGS,
        PARTNER_TIMES_OUT
    }

    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final HikariDataSource pool;
    private final Work work;
    private volatile Trouble trouble = Trouble.NONE;

    Backend(@Value("${work:POOL}") Work work) {
        this.work = work;
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl("jdbc:h2:mem:surge");
        config.setMaximumPoolSize(CONNECTIONS);
        pool = new HikariDataSource(config);
    }

    void begin(Trouble trouble) {
        this.trouble = trouble;
    }

    String work() {
        switch (work) {
            case POOL -> {
                try (Connection connection = pool.getConnection()) {
                    pause(queryMillis());
                    connection.clearWarnings();
                } catch (SQLException e) {
                    throw new IllegalStateException(e);
                }
            }
            case REMOTE -> pause(queryMillis());
            case CPU -> {
                long end = threads.getCurrentThreadCpuTime() + 5_000_000;
                while (threads.getCurrentThreadCpuTime() < end) {
                    Thread.onSpinWait();
                }
            }
        }
        return "done";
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

    private double queryMillis() {
        double factor = trouble == Trouble.FIVE_TIMES_SLOWER ? 5 : trouble == Trouble.HALF_AS_SLOW_AGAIN ? 1.5 : 1;
        return factor * (15 + 25 * Math.sqrt(ThreadLocalRandom.current().nextDouble()));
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
