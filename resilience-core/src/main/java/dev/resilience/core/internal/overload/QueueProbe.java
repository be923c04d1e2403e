package dev.resilience.core.internal.overload;

import dev.resilience.core.TimeSource;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Times the queue in front of an event loop by sending empty tasks through it. Work that never yields queues there, where
 * no gate can count it. Only the newest task to come back counts, so one blocked thread among several is not a queue.
 */
final class QueueProbe {
    private static final long EVERY_NANOS = 10_000_000;

    /** Bounds the tasks in an executor that has stopped. */
    private static final int MAX_TASKS = 1000;

    private final Executor executor;
    private final TimeSource time;
    private final AtomicInteger tasks = new AtomicInteger();
    private final AtomicLong sentAt;
    private volatile long newestReturnedSentAt;
    private volatile long wait;

    QueueProbe(Executor executor, TimeSource time) {
        this.executor = executor;
        this.time = time;
        newestReturnedSentAt = time.nanos();
        sentAt = new AtomicLong(newestReturnedSentAt);
    }

    /** How long a task lately waited. */
    long delay(long now) {
        long last = sentAt.get();
        if (now - last >= EVERY_NANOS && tasks.get() < MAX_TASKS && sentAt.compareAndSet(last, now)) {
            send(now);
        }
        return now - last > SheddingGate.STANDING_NANOS ? 0 : wait;
    }

    private void send(long now) {
        tasks.incrementAndGet();
        try {
            executor.execute(() -> {
                tasks.decrementAndGet();
                if (now - newestReturnedSentAt > 0) {
                    newestReturnedSentAt = now;
                    wait = time.nanos() - now;
                }
            });
        } catch (RejectedExecutionException stopped) {
            tasks.decrementAndGet();
        }
    }
}
