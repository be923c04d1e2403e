package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Ends a wait for a pool at the deadline, which only an interrupt can. But a pool also connects and validates on the
 * borrower's thread, and that I/O must not be interrupted.
 */
final class PoolWait implements AutoCloseable {
    private final DeadlineScope.Timer timer;
    private volatile boolean interrupted;

    /** Any thread may create it. The borrower closes it, and holds its deadline's own interrupt back until then. */
    PoolWait(DeadlineScope deadline, Thread borrower) {
        timer = deadline.repeatOnExpiry(() -> {
            // A thread that waits in a queue names it as its blocker. One that does I/O, even a virtual one, does not.
            if (LockSupport.getBlocker(borrower) != null && !borrower.isInterrupted()) {
                interrupted = true;
                borrower.interrupt();
            }
        });
    }

    /** For a call to a connection that is already watched, and may borrow. */
    static <T extends @Nullable Object> T until(DeadlineScope deadline, JdbcWrapper.SqlCall<T> borrow)
            throws SQLException {
        deadline.check(null);
        Interrupter held = Interrupter.hold();
        PoolWait wait = new PoolWait(deadline, Thread.currentThread());
        try (wait) {
            return borrow.run();
        } catch (SQLException e) {
            deadline.check(e);
            throw e;
        } finally {
            Interrupter.resume(held);
        }
    }

    @Override
    public void close() {
        timer.close();
        if (interrupted) {
            Thread.interrupted();
        }
    }
}
