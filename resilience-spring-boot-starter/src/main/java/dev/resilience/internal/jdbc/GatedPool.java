package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.Request;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** Makes the borrowers of one pool wait at its gate, in order of priority, instead of inside the pool. */
final class GatedPool {
    private final String name;
    private final ConnectionPool pool;
    private final Supplier<PoolGate> gate;

    /** The thread's latest loan. A borrower that already holds a connection, as with REQUIRES_NEW, is served first. */
    @SuppressWarnings("ThreadLocalUsage") // There is one for each pool.
    private final ThreadLocal<@Nullable Loan> latest = new ThreadLocal<>();

    GatedPool(String name, ConnectionPool pool, Supplier<OverloadControl> overload) {
        this.name = name;
        this.pool = pool;
        gate = SingletonSupplier.of(() -> overload.get().pool(name, pool::size, pool::borrowers))::obtain;
    }

    /** The permit for one connection. It must be closed when the connection is returned, or if the borrow fails. */
    final class Loan {
        private final PoolGate.Lease lease;
        private final long timeoutMillis;
        private @Nullable Loan outer;
        private volatile @Nullable Request request = CurrentCall.request();
        private volatile @Nullable Connection connection;
        private volatile boolean closed;

        private Loan(PoolGate.Lease lease, long timeoutMillis, @Nullable Loan outer) {
            this.timeoutMillis = timeoutMillis;
            this.lease = lease;
            this.outer = outer;
        }

        /** Waits until the gate admits the borrower, and returns how many milliseconds that took. */
        long await() throws SQLException {
            try {
                boolean waits = !lease.ready().isDone();
                long start = waits ? System.nanoTime() : 0;
                lease.ready().get();
                return waits ? TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) : 0;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new SQLException("Interrupted while waiting for a connection from the pool " + name, e);
            } catch (ExecutionException e) {
                if (e.getCause() instanceof RuntimeException refusal) {
                    throw refusal;
                }
                throw pool.timeoutException("Connection is not available from the pool " + name
                        + ", request timed out after " + timeoutMillis + "ms");
            }
        }

        void attach(Connection borrowed) {
            connection = borrowed;
            latest.set(this);
        }

        void close() {
            closed = true;
            connection = null;
            request = null;
            lease.close();
            if (equals(latest.get())) {
                latest.set(outer);
            }
        }

        /** The application can bypass the wrapper, and close the pool's own connection. */
        private boolean hasEnded() throws SQLException {
            Connection borrowed = connection;
            return closed || (borrowed != null && borrowed.isClosed());
        }
    }

    /** How long a call to {@code getConnection} may wait. Druid also accepts this as an argument. */
    static long timeoutMillis(ConnectionPool pool, @Nullable Object[] arguments) {
        return arguments.length == 1 && arguments[0] instanceof Long millis ? millis : pool.timeoutMillis();
    }

    /**
     * Joins the gate's queue, without waiting. Returns null if the pool has no size yet, which can happen before its
     * first use.
     */
    @Nullable
    Loan enqueue(@Nullable Call call, @Nullable Object[] arguments) throws SQLException {
        if (pool.size() < 1) {
            return null;
        }
        Loan held = stillHeld(latest.get());
        long millis = timeoutMillis(pool, arguments);
        long timeout = millis > 0 ? TimeUnit.MILLISECONDS.toNanos(millis) : Long.MAX_VALUE;
        return new Loan(gate.get().borrow(call, held == null ? null : held.lease, true, timeout), millis, held);
    }

    /**
     * Returns the innermost loan that this thread still holds. It skips loans that have ended, and those of an
     * asynchronous request that has moved to another thread.
     */
    private static @Nullable Loan stillHeld(@Nullable Loan loan) throws SQLException {
        if (loan == null) {
            return null;
        }
        loan.outer = stillHeld(loan.outer);
        Request owner = loan.request;
        if (loan.hasEnded()) {
            loan.close();
            return loan.outer;
        }
        return owner == null || owner.equals(CurrentCall.request()) ? loan : loan.outer;
    }
}
