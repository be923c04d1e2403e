package dev.resilience.core.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * State per key, for a bounded number of keys. To make room it drops only state that says it is not needed. The keys
 * are spread over many small maps, because the call that makes a map grow has to copy all of it.
 */
public final class KeyTable<V> {
    /** How many entries a new key looks at for room. It bounds the cost of a call, whatever the table's size. */
    private static final int PROBES = 8;

    private static final int KEYS_PER_SHARD = 8192;
    private static final int MOST_SHARDS = 4096;

    private final List<ConcurrentHashMap<String, V>> shards;
    private final AtomicInteger size = new AtomicInteger();
    private final ReentrantLock sweeping = new ReentrantLock();
    private final int capacity;
    private final Function<String, V> create;
    private final Predicate<V> retire;
    private Iterator<Map.Entry<String, V>> hand = Collections.emptyIterator();
    private int handShard;

    /** {@code retire} answers whether an entry may be dropped, and can mark it so that late users notice. */
    public KeyTable(int capacity, Function<String, V> create, Predicate<V> retire) {
        this.capacity = capacity;
        this.create = create;
        this.retire = retire;
        int count = Math.min(MOST_SHARDS, capacity / KEYS_PER_SHARD + 1);
        shards = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            shards.add(new ConcurrentHashMap<>());
        }
    }

    /** By the high bits of a mixed hash, since each map goes by the low ones. */
    private ConcurrentHashMap<String, V> shard(String key) {
        return shards.get(
                (int) ((Integer.toUnsignedLong(key.hashCode() * 0x85EBCA6B) * shards.size()) >>> Integer.SIZE));
    }

    /** The key's state, or null if it has none and there is no room. */
    public @Nullable V get(String key) {
        V value = peek(key);
        if (value != null) {
            return value;
        }
        if (size.get() >= capacity) {
            sweep();
        }
        return shard(key)
                .computeIfAbsent(
                        key,
                        absent -> size.getAndUpdate(now -> now < capacity ? now + 1 : now) < capacity
                                ? create.apply(absent)
                                : null);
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

    private void sweep() {
        sweeping.lock();
        try {
            for (int i = 0; i < PROBES; i++) {
                if (!hand.hasNext()) {
                    handShard = (handShard + 1) % shards.size();
                    hand = shards.get(handShard).entrySet().iterator();
                }
                if (hand.hasNext()) {
                    Map.Entry<String, V> entry = hand.next();
                    if (retire.test(entry.getValue())) {
                        remove(entry.getKey(), entry.getValue());
                    }
                }
            }
        } finally {
            sweeping.unlock();
        }
    }
}
