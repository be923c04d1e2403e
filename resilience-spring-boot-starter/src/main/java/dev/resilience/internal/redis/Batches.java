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
 * key is waiting for a reply. It then joins the key's next batch, which is sent when that reply comes, when it is full,
 * or after the longest delay, whichever is first. So a key has one batch at most, and only while it waits for a reply.
 *
 * <p>The requests of a key reach the sender in order, although no lock is held while it runs. Only a sending
 * thread that stalls or dies is overtaken.
 */
final class Batches<K, R> {
    /** Bounds the time for which one script blocks Redis for its other clients. */
    static final int MAX_SIZE = 128;

    /**
     * For how many delays a batch waits for the thread that sends its predecessor. This is half of a call's budget, so
     * Redis can still answer in time. Counting delays, and not time, leaves out a pause of the whole process.
     */
    private static final int MAX_DELAYS_HELD = 5;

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
                    if (following.sendPredecessor(List.of(request))) {
                        following.close();
                    }
                    return;
                }
            } else if (batch.add(request)) {
                return;
            }
        }
    }

    /** Sends this key's waiting requests, with no further delay. */
    void sendNow(K key) {
        Batch batch = next.get(key);
        if (batch != null) {
            batch.close();
        }
    }

    private void scheduleFlush() {
        if (!flushScheduled.get() && flushScheduled.compareAndSet(false, true)) {
            afterLongestDelay.execute(this::flush);
        }
    }

    /** One timer serves all keys. The flag is cleared first, so a request that the scan misses sets the next timer. */
    private void flush() {
        flushScheduled.set(false);
        List.copyOf(next.values()).forEach(Batch::onDelay);
    }

    private final class Batch {
        private final K key;

        /** Null once the batch has left the map. */
        private @Nullable List<R> requests = new ArrayList<>();

        /** Whether the batch before this one is still being sent. This one must not overtake it. */
        private boolean held = true;

        private boolean closedWhileHeld;
        private int delaysHeld;

        Batch(K key) {
            this.key = key;
        }

        /** Returns false if the request must go into another batch. */
        boolean add(R request) {
            boolean added;
            synchronized (this) {
                added = requests != null && (held || requests.size() < MAX_SIZE) && requests.add(request);
            }
            if (!added) {
                close();
            } else {
                scheduleFlush();
            }
            return added;
        }

        void onDelay() {
            if (staysHeld()) {
                scheduleFlush();
            }
            close();
        }

        private synchronized boolean staysHeld() {
            held = held && ++delaysHeld < MAX_DELAYS_HELD;
            return held;
        }

        /** Sends its requests, or else lets the key's next request go alone. If it is held, that happens on release. */
        void close() {
            Batch due = this;
            while (due != null) {
                due = due.send();
            }
        }

        /** Returns the following batch if that must now be closed too. */
        private @Nullable Batch send() {
            List<R> taken;
            Batch following;
            synchronized (this) {
                if (held) {
                    closedWhileHeld = true;
                    return null;
                }
                taken = requests;
                requests = null;
                if (taken == null || taken.isEmpty()) {
                    next.remove(key, this);
                    return null;
                }
                following = new Batch(key);
                next.put(key, following);
            }
            return following.sendPredecessor(taken) ? following : null;
        }

        /** Sends the requests that come before this batch, and releases it. Returns whether it must now be closed. */
        boolean sendPredecessor(List<R> earlier) {
            // A batch can outgrow the limit while it is held.
            for (int from = 0; from < earlier.size(); from += MAX_SIZE) {
                int to = Math.min(from + MAX_SIZE, earlier.size());
                sender.send(key, earlier.subList(from, to), to == earlier.size() ? this::onReply : () -> {});
            }
            return release();
        }

        /** The reply can come before the sending thread runs again, and shows that its requests were sent. */
        private void onReply() {
            release();
            close();
        }

        private synchronized boolean release() {
            held = false;
            return closedWhileHeld;
        }
    }
}
