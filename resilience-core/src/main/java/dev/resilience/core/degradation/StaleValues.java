package dev.resilience.core.degradation;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A feature's last good values. It keeps the {@value #CAPACITY} that were used most recently. */
final class StaleValues {
    static final int CAPACITY = 10_000;

    record Kept(@Nullable Object value, long at) {}

    /** Fixes its hash, so that an argument that is changed later can neither strand its entry nor match another call. */
    static final class Key {
        private final @Nullable Object[] parts;
        private final int hash;

        Key(@Nullable Object... parts) {
            this.parts = parts;
            this.hash = Arrays.deepHashCode(parts);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && hash == key.hash && Arrays.deepEquals(parts, key.parts);
        }
    }

    private final Map<Key, Kept> values = new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Key, Kept> eldest) {
            return size() > CAPACITY;
        }
    };

    // Not a monitor, because it is held while the arguments' own equals runs.
    private final ReentrantLock lock = new ReentrantLock();

    /** Keeps a value, or with null forgets one. */
    void put(Key key, @Nullable Kept kept) {
        locked(() -> kept == null ? values.remove(key) : values.put(key, kept));
    }

    @Nullable
    Kept get(Key key) {
        return locked(() -> values.get(key));
    }

    int count() {
        return locked(values::size);
    }

    private <T extends @Nullable Object> T locked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }
}
