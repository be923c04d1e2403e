package dev.resilience.core.internal;

import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** State per key, for a bounded number of keys. To make room it drops only state that says it is not needed. */
public final class KeyTable<V> {
    /** How many entries a new key looks at for room. It bounds the cost of a call, whatever the table's size. */
    private static final int PROBES = 8;

    private final ConcurrentHashMap<String, V> entries = new ConcurrentHashMap<>();
    private final AtomicInteger size = new AtomicInteger();
    private final ReentrantLock sweeping = new ReentrantLock();
    private final int capacity;
    private final Function<String, V> create;
    private final Predicate<V> retire;
    private Iterator<Map.Entry<String, V>> hand = Collections.emptyIterator();

    /** {@code retire} answers whether an entry may be dropped, and can mark it so that late users notice. */
    public KeyTable(int capacity, Function<String, V> create, Predicate<V> retire) {
        this.capacity = capacity;
        this.create = create;
        this.retire = retire;
    }

    /** The key's state, or null if it has none and there is no room. */
    public @Nullable V get(String key) {
        V value = entries.get(key);
        if (value != null) {
            return value;
        }
        if (size.get() >= capacity) {
            sweep();
        }
        return entries.computeIfAbsent(
                key,
                absent ->
                        size.getAndUpdate(now -> Math.min(capacity, now + 1)) < capacity ? create.apply(absent) : null);
    }

    public void remove(String key, V value) {
        if (entries.remove(key, value)) {
            size.decrementAndGet();
        }
    }

    public Map<String, V> view() {
        return Collections.unmodifiableMap(entries);
    }

    private void sweep() {
        sweeping.lock();
        try {
            for (int i = 0; i < PROBES; i++) {
                if (!hand.hasNext()) {
                    hand = entries.entrySet().iterator();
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
