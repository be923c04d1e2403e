package dev.resilience.internal.jdbc;

import dev.resilience.core.TimeSource;
import java.sql.SQLException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Limits the cancels of one data source. Each opens a connection, and a sick database must not be flooded with them. */
final class Cancels {
    /** One takes a few milliseconds, so this many can stop a thousand statements before their connections are aborted. */
    private static final int MAX_AT_ONCE = 8;

    /** After one has failed, as on a full server, none is sent for this long. */
    private static final long PAUSE_NANOS = 1_000_000_000;

    /** How often a cancel that waits for its turn checks whether it is still wanted. */
    private static final long RECHECK_MILLIS = 100;

    private final Semaphore turns = new Semaphore(MAX_AT_ONCE);
    private final Object aborts = new Object();
    private volatile @Nullable Long failedAt;

    /** The group of threads in which this data source's connections are aborted. Stuck cancels cannot delay it. */
    Object aborts() {
        return aborts;
    }

    /** Waits for a turn while the cancel is wanted, and then sends it. It does not throw. */
    void send(TimeSource time, BooleanSupplier wanted, JdbcWrapper.SqlTask cancel) {
        try {
            while (wanted.getAsBoolean()) {
                if (turns.tryAcquire() || turns.tryAcquire(RECHECK_MILLIS, TimeUnit.MILLISECONDS)) {
                    sendInTurn(time, wanted, cancel);
                    return;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void sendInTurn(TimeSource time, BooleanSupplier wanted, JdbcWrapper.SqlTask cancel) {
        try {
            Long failed = failedAt;
            if (failed == null || time.nanos() - failed >= PAUSE_NANOS) {
                cancel.perform();
            }
        } catch (SQLException | RuntimeException e) {
            if (wanted.getAsBoolean()) { // Otherwise it may only have found its statement closed.
                failedAt = time.nanos();
            }
            LogFactory.getLog(Cancels.class).debug("Could not cancel a statement at its deadline", e);
        } finally {
            turns.release();
        }
    }
}
