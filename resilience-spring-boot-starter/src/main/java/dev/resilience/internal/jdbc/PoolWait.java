package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Ends a wait for a pool at the deadline, which takes an interrupt. A pool also connects and validates on the
 * borrower's thread, and that I/O must not be interrupted. So this interrupts only a thread that is parked.
 */
final class PoolWait implements AutoCloseable {
    private final DeadlineScope.Timer timer;
    private volatile boolean interrupted;

    /**
     * Any thread may create it. The borrower closes it, and holds back the deadline's ordinary interrupt until then.
     */
    PoolWait(DeadlineScope deadline, Thread borrower) {
        timer = deadline.repeatOnExpiry(() -> {
            // A thread that waits in a queue has a blocker. A thread that does I/O has none, even if it is virtual.
            if (LockSupport.getBlocker(borrower) != null && !borrower.isInterrupted()) {
                interrupted = true;
                borrower.interrupt();
            }
        });
    }

    /** Runs a call on a lazy connection, which may borrow the real one from its pool. */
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
