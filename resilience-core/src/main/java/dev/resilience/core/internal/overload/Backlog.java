package dev.resilience.core.internal.overload;

import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;

/** Times the queue in front of the application by sending an empty task through it, one at a time. */
final class Backlog {
    private static final long LOST_AFTER = 10_000_000_000L;

    private final Executor executor;
    private final LongSupplier clock;
    private final AtomicBoolean queued = new AtomicBoolean();
    private volatile long sentAt;
    private volatile long lastWait;

    Backlog(Executor executor, LongSupplier clock) {
        this.executor = executor;
        this.clock = clock;
        this.sentAt = clock.getAsLong();
    }

    /** How long a request now waits, in seconds. Sends a new task if the last is older than {@code everyNanos}. */
    double seconds(long now, long everyNanos) {
        boolean waiting = queued.get();
        long age = now - sentAt;
        if (waiting && age < LOST_AFTER) {
            return Math.max(lastWait, age) / 1e9;
        }
        if (age - lastWait > 1_000_000_000) {
            lastWait = 0;
        }
        if (age >= everyNanos) {
            sentAt = now;
            if (queued.compareAndSet(waiting, true)) {
                send(now);
            }
        }
        return lastWait / 1e9;
    }

    private void send(long now) {
        try {
            executor.execute(() -> {
                lastWait = clock.getAsLong() - now;
                queued.set(false);
            });
        } catch (RejectedExecutionException stoppedOrFull) {
            queued.set(false);
        }
    }
}
