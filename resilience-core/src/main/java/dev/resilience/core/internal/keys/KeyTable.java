package dev.resilience.core.internal.keys;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * State per key, for a bounded number of keys. A new key always gets room: the table evicts the least valuable of a few
 * entries, whose owner can keep what matters of it in a {@link KeySummary}. The keys are spread over many small maps,
 * because the call that makes a map grow has to copy all of it.
 */
public final class KeyTable<V> {
    /** How many entries are sampled to make room for a new key. This bounds the cost of a call at any table size. */
    private static final int EVICTION_SAMPLE = 8;

    private static final int KEYS_PER_SHARD = 8192;
    private static final int MAX_SHARDS = 4096;

    private final List<ConcurrentHashMap<String, V>> shards;
    private final AtomicInteger size = new AtomicInteger();
    private final ReentrantLock evictionLock = new ReentrantLock();
    private final int capacity;
    private final Function<String, V> create;
    private final ToDoubleFunction<V> retentionScore;
    private final BiConsumer<String, V> evict;
    private Iterator<Map.Entry<String, V>> cursor = Collections.emptyIterator();
    private int cursorShard;

    /**
     * Creates an empty table.
     *
     * @param retentionScore how much is lost by evicting an entry; 0 if it is the same as a new one
     * @param evict called before an entry is removed, possibly twice. It can mark the entry, so that threads that still
     *     hold it notice
     */
    public KeyTable(
            int capacity, Function<String, V> create, ToDoubleFunction<V> retentionScore, BiConsumer<String, V> evict) {
        this.capacity = capacity;
        this.create = create;
        this.retentionScore = retentionScore;
        this.evict = evict;
        int count = Math.min(MAX_SHARDS, capacity / KEYS_PER_SHARD + 1);
        shards = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            shards.add(new ConcurrentHashMap<>());
        }
    }

    /** Chooses by the high bits of a mixed hash, since each map uses the low bits. */
    private ConcurrentHashMap<String, V> shard(String key) {
        return shards.get(
                (int) ((Integer.toUnsignedLong(key.hashCode() * 0x85EBCA6B) * shards.size()) >>> Integer.SIZE));
    }

    /** The key's state, which is created if it has none. */
    public V get(String key) {
        V value = peek(key);
        while (value == null) { // Another thread may take the room that this one has made.
            if (size.get() >= capacity) {
                makeRoom();
            }
            value = shard(key)
                    .computeIfAbsent(
                            key,
                            absent -> size.getAndUpdate(now -> now < capacity ? now + 1 : now) < capacity
                                    ? create.apply(absent)
                                    : null);
        }
        return value;
    }

    /** The key's state if it has any. */
    public @Nullable V peek(String key) {
        return shard(key).get(key);
    }

    public void remove(String key, V value) {
        if (shard(key).remove(key, value)) {
            size.decrementAndGet();
        }
    }

    public int size() {
        return size.get();
    }

    public Stream<Map.Entry<String, V>> entries() {
        return shards.stream().flatMap(shard -> shard.entrySet().stream());
    }

    private void makeRoom() {
        evictionLock.lock();
        try {
            Map.Entry<String, V> least = null;
            double leastScore = Double.POSITIVE_INFINITY;
            for (int i = 0; i < EVICTION_SAMPLE; i++) {
                if (!cursor.hasNext()) {
                    cursorShard = (cursorShard + 1) % shards.size();
                    cursor = shards.get(cursorShard).entrySet().iterator();
                }
                if (cursor.hasNext()) {
                    Map.Entry<String, V> entry = cursor.next();
                    double score = retentionScore.applyAsDouble(entry.getValue());
                    if (score == 0) {
                        evict(entry);
                    } else if (score < leastScore) {
                        least = entry;
                        leastScore = score;
                    }
                }
            }
            if (least != null && size.get() >= capacity) {
                evict(least);
            }
        } finally {
            evictionLock.unlock();
        }
    }

    private void evict(Map.Entry<String, V> entry) {
        evict.accept(entry.getKey(), entry.getValue());
        remove(entry.getKey(), entry.getValue());
    }
}
