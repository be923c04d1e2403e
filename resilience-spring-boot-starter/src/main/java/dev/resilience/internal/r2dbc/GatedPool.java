package dev.resilience.internal.r2dbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.internal.support.PrivateField;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.PoolMetrics;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcTimeoutException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;
import reactor.pool.PooledRef;

/** Makes the borrowers of one R2DBC pool wait at its gate, in order of priority, instead of inside the pool. */
final class GatedPool {
    private final String name;
    private final long timeoutNanos;
    private final Supplier<PoolGate> gate;
    private final PrivateField<PooledRef<?>> pooledRef = PrivateField.optional(
            "io.r2dbc.pool.PooledConnection",
            "ref",
            PooledRef.class,
            "a connection that was aborted at a deadline stays in the pool until a borrower finds it closed");

    private GatedPool(String name, ConnectionPool pool, PoolMetrics metrics, Supplier<OverloadControl> overload) {
        this.name = name;
        PrivateField<Duration> field = PrivateField.optional(
                ConnectionPool.class.getName(),
                "maxAcquireTime",
                Duration.class,
                "max-acquire-time does not limit a wait at the pool's gate");
        Duration timeout = field.read(pool);
        timeoutNanos = timeout == null || timeout.isNegative() || timeout.isZero() ? Long.MAX_VALUE : timeout.toNanos();
        gate = SingletonSupplier.of(() -> overload.get()
                .pool(name, metrics::getMaxAllocatedSize, () -> metrics.acquiredSize() + metrics.pendingAcquireSize()))
                ::obtain;
    }

    /** Returns null unless the factory is a pool. */
    static @Nullable GatedPool of(String name, Object factory, Supplier<OverloadControl> overload) {
        return factory instanceof ConnectionPool pool
                ? pool.getMetrics()
                        .map(metrics -> new GatedPool(name, pool, metrics, overload))
                        .orElse(null)
                : null;
    }

    /**
     * Removes a borrowed connection from the pool, or returns null if it cannot. Otherwise the pool would take it back
     * without validation, and a borrower that gets two closed connections in a row fails.
     */
    @Nullable
    Mono<Void> discard(Connection borrowed) {
        PooledRef<?> slot = pooledRef.read(borrowed);
        return slot == null ? null : slot.invalidate();
    }

    /** Waits at the gate, and then borrows. The wrapper gets the connection, and a task to run once that is closed. */
    Mono<Object> borrow(@Nullable Call call, Mono<?> borrowing, BiFunction<Connection, Runnable, Object> wrapper) {
        PoolGate.Lease lease = gate.get().borrow(call, null, false, timeoutNanos);
        return Mono.fromFuture(lease.ready(), true)
                .onErrorMap(
                        TimeoutException.class,
                        late -> new R2dbcTimeoutException("Connection acquisition from the pool " + name
                                + " timed out after " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + "ms"))
                .then(borrowing)
                .map(connection -> wrapper.apply((Connection) connection, lease::close))
                .doOnError(error -> lease.close())
                // The pool takes its connection back on a cancel, even one that comes after the connection was
                // delivered.
                .doOnCancel(lease::close);
    }
}
