package dev.resilience.core.internal.overload;

import dev.resilience.core.TimeSource;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Times the queue in front of a server's threads or event loops by sending empty tasks through it. Requests wait there before
 * any gate can count them. Only the newest task to come back counts, so one blocked thread among several is not a queue.
 */
final class QueueProbe {
    private static final long EVERY_NANOS = 10_000_000;

    /** Bounds the tasks in an executor that has stopped. */
    private static final int MAX_TASKS = 1000;

    /** A wait of this length uses a large part of a client's timeout. */
    private static final long LONG_NANOS = 200_000_000;

    /**
     * After a pause of the JVM, a server at up to 60% of its capacity drains its queue within this many times the
     * pause.
     */
    private static final double DRAINS_WITHIN = 1.5;

    private final Executor executor;
    private final TimeSource time;
    private final AtomicInteger tasks = new AtomicInteger();
    private final AtomicLong sentAt;
    private volatile long newestReturnedSentAt;
    private volatile long wait;

    // When the waits became long, and the first such wait.
    private volatile long longSince;
    private volatile long firstLongWait;

    QueueProbe(Executor executor, TimeSource time) {
        this.executor = executor;
        this.time = time;
        newestReturnedSentAt = time.nanos();
        sentAt = new AtomicLong(newestReturnedSentAt);
    }

    /** How long the latest task waited. It also sends the next task when one is due. */
    long delay(long now) {
        long last = sentAt.get();
        if (now - last >= EVERY_NANOS && tasks.get() < MAX_TASKS && sentAt.compareAndSet(last, now)) {
            send(now);
        }
        return now - last > SheddingGate.STANDING_NANOS ? 0 : wait;
    }

    boolean wasLong() {
        return wait > LONG_NANOS;
    }

    /** Whether waits have been long for this time, and for longer than a pause of the JVM explains. */
    boolean standsFor(long nanos, long now) {
        return delay(now) > LONG_NANOS
                && sinceLastReturn(now) < SheddingGate.STANDING_NANOS
                && now - longSince > Math.max(nanos, (long) (DRAINS_WITHIN * (double) firstLongWait));
    }

    private long sinceLastReturn(long now) {
        return now - newestReturnedSentAt - wait;
    }

    private void send(long now) {
        tasks.incrementAndGet();
        try {
            executor.execute(() -> {
                tasks.decrementAndGet();
                if (now - newestReturnedSentAt > 0) {
                    long waited = time.nanos() - now;
                    if (!wasLong() || sinceLastReturn(now) > SheddingGate.STANDING_NANOS) {
                        longSince = now + waited;
                        firstLongWait = waited;
                    }
                    newestReturnedSentAt = now;
                    wait = waited;
                }
            });
        } catch (RejectedExecutionException stopped) {
            tasks.decrementAndGet();
        }
    }
}
