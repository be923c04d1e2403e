package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Ends a wait for a pool at the deadline, which only an interrupt can. But a pool also connects and validates on the
 * borrower's thread, and that I/O must not be interrupted.
 */
final class PoolWait {
    private PoolWait() {}

    static <T extends @Nullable Object> T until(DeadlineScope deadline, JdbcWrapper.SqlCall<T> borrow)
            throws SQLException {
        deadline.check(null);
        Thread thread = Thread.currentThread();
        AtomicBoolean interrupted = new AtomicBoolean();
        Interrupter held = Interrupter.hold();
        DeadlineScope.Timer timer = deadline.repeatOnExpiry(() -> {
            // A thread that waits in a queue names it as its blocker. One that does I/O, even a virtual one, does not.
            if (LockSupport.getBlocker(thread) != null && !thread.isInterrupted()) {
                interrupted.set(true);
                thread.interrupt();
            }
        });
        try (timer) {
            return borrow.run();
        } catch (SQLException e) {
            deadline.check(e);
            throw e;
        } finally {
            if (interrupted.get()) {
                Thread.interrupted();
            }
            Interrupter.resume(held);
        }
    }
}
