package dev.resilience.core.spi;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OverloadedException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The gate in front of one connection pool. It admits as many borrowers as the pool has connections, in order of rank.
 */
public interface PoolGate {
    /** The permission to borrow one connection. */
    interface Lease {
        /**
         * Completes when the borrower may ask the pool, on any thread. It fails with {@link OverloadedException}, with
         * {@link DeadlineExceededException}, or with {@link TimeoutException} after the pool's own timeout.
         */
        CompletableFuture<?> ready();

        /** Releases the lease, or stops waiting for it. It may be called more than once, on any thread. */
        void close();
    }

    /**
     * Asks for a connection. It does not block.
     *
     * @param call the current call, if any
     * @param held a lease from this gate that the borrowing thread still holds, if any
     * @param blocks whether a thread will wait for the lease
     */
    Lease borrow(@Nullable Call call, @Nullable Lease held, boolean blocks, long timeoutNanos);
}
