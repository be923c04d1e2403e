package dev.resilience.internal.jdbc;

import dev.resilience.core.TimeSource;
import java.sql.SQLException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Limits the cancels of one data source. Each opens a connection, which could flood an overloaded database. */
final class CancelLimiter {
    /**
     * A cancel takes a few milliseconds, so this many can stop a thousand statements before their connections are
     * aborted.
     */
    private static final int MAX_CONCURRENT = 8;

    /** After a cancel has failed, for example because the server is full, none is sent for this long. */
    private static final long PAUSE_NANOS = 1_000_000_000;

    /** How often a waiting cancel checks whether it is still needed. */
    private static final long RECHECK_MILLIS = 100;

    private final Semaphore permits = new Semaphore(MAX_CONCURRENT);
    private final Object abortGroup = new Object();
    private volatile @Nullable Long failedAt;

    /**
     * The executor group that aborts this data source's connections. It is separate, so that blocked cancels cannot
     * delay an abort.
     */
    Object abortGroup() {
        return abortGroup;
    }

    /** Waits for a permit as long as the cancel is needed, and then sends it. It does not throw. */
    void send(TimeSource time, BooleanSupplier needed, JdbcWrapper.SqlTask cancel) {
        try {
            while (needed.getAsBoolean()) {
                if (permits.tryAcquire() || permits.tryAcquire(RECHECK_MILLIS, TimeUnit.MILLISECONDS)) {
                    sendAndRelease(time, needed, cancel);
                    return;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void sendAndRelease(TimeSource time, BooleanSupplier needed, JdbcWrapper.SqlTask cancel) {
        try {
            Long failed = failedAt;
            if (failed == null || time.nanos() - failed >= PAUSE_NANOS) {
                cancel.perform();
            }
        } catch (SQLException | RuntimeException e) {
            if (needed.getAsBoolean()) { // Otherwise the statement may simply be closed.
                failedAt = time.nanos();
            }
            LogFactory.getLog(CancelLimiter.class).debug("Could not cancel a statement at its deadline", e);
        } finally {
            permits.release();
        }
    }
}
