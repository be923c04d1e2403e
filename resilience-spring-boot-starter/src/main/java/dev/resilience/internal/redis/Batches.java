package dev.resilience.internal.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Merges concurrent requests with equal keys, as a database's group commit does. A request is sent at once unless its
 * key awaits a reply. It then joins the key's next batch, which is sent when that reply comes, when it is full, or after
 * the longest delay, whichever is first. So a key holds one batch at most, and only while it awaits a reply.
 */
final class Batches<K, R> {
    /** Bounds the time for which one script keeps Redis from its other clients. */
    static final int MAX_SIZE = 128;

    interface Sender<K, R> {
        /** Must not block or throw. It runs {@code onReply} when the reply has come, or when none will. */
        void send(K key, List<R> requests, Runnable onReply);
    }

    private final Map<K, Batch> next = new ConcurrentHashMap<>();
    private final Sender<K, R> sender;
    private final Executor afterLongestDelay;
    private final AtomicBoolean flushScheduled = new AtomicBoolean();

    Batches(Duration longestDelay, Sender<K, R> sender) {
        this.sender = sender;
        afterLongestDelay =
                CompletableFuture.delayedExecutor(longestDelay.toNanos(), TimeUnit.NANOSECONDS, Runnable::run);
    }

    void submit(K key, R request) {
        while (true) {
            Batch batch = next.get(key);
            if (batch == null) {
                Batch following = new Batch(key);
                if (next.putIfAbsent(key, following) == null) {
                    sender.send(key, List.of(request), following::close);
                    return;
                }
            } else if (batch.add(request)) {
                return;
            }
        }
    }

    /** Sends what waits on this key, with no further delay. */
    void sendNow(K key) {
        Batch batch = next.get(key);
        if (batch != null) {
            batch.close();
        }
    }

    /** One timer serves all keys. The flag is cleared first, so a request that the scan misses sets the next timer. */
    private void flush() {
        flushScheduled.set(false);
        List.copyOf(next.values()).forEach(Batch::close);
    }

    private final class Batch {
        private final K key;

        /** Null once the batch has left the map. */
        private @Nullable List<R> requests = new ArrayList<>();

        Batch(K key) {
            this.key = key;
        }

        /** Returns false if the request must go into another batch. */
        boolean add(R request) {
            boolean added;
            synchronized (this) {
                added = requests != null && requests.size() < MAX_SIZE && requests.add(request);
            }
            if (!added) {
                close();
            } else if (!flushScheduled.get() && flushScheduled.compareAndSet(false, true)) {
                afterLongestDelay.execute(Batches.this::flush);
            }
            return added;
        }

        /** Sends its requests, or else lets the key's next request go alone. */
        void close() {
            List<R> taken;
            Batch following;
            synchronized (this) {
                taken = requests;
                requests = null;
                if (taken == null || taken.isEmpty()) {
                    next.remove(key, this);
                    return;
                }
                following = new Batch(key);
                next.put(key, following);
            }
            sender.send(key, taken, following::close);
        }
    }
}
