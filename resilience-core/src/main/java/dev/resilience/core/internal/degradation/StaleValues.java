package dev.resilience.core.internal.degradation;

import dev.resilience.core.TimeSource;
import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A feature's last good values: the {@value #CAPACITY} that were used most recently, within the {@link StaleBudget}.
 * Sizes are only estimates, so keys and values are also held by soft references, which the JVM clears before it would
 * run out of memory.
 *
 * <p>Calls with one key can overlap and end in any order. Each is numbered as it begins, and may keep its result only
 * if no later call has kept one, and no call has dropped the value since it began.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // The size is written only under the lock.
final class StaleValues {
    static final int CAPACITY = 10_000;

    /** A sweep visits every value, so values that expire close together share one. */
    private static final long MIN_SWEEP_NANOS = TimeUnit.SECONDS.toNanos(1);

    /**
     * HotSpot clears a soft reference that has not been read for one second per free megabyte. A sweep reads them all.
     */
    private static final long MAX_SWEEP_NANOS = TimeUnit.SECONDS.toNanos(10);

    record Kept(StaleKey key, @Nullable Object value) {}

    /** A stored value. {@code valueKeyHash} is a hash of its key without the user or tenant. */
    private record Entry(
            SoftReference<Kept> kept, int valueKeyHash, long since, long maxAge, long keyBytes, long bytes) {
        long nanosLeft(long now) {
            return maxAge - (now - since);
        }
    }

    /**
     * A key in the table. A stored one holds its {@link StaleKey} softly, and equals only itself once that is
     * collected.
     */
    private record TableKey(int hash, Supplier<@Nullable StaleKey> key) {
        static TableKey of(StaleKey key) {
            return new TableKey(key.hashCode(), () -> key);
        }

        static TableKey of(int hash, SoftReference<Kept> reference) {
            return new TableKey(hash, () -> {
                Kept kept = reference.get();
                return kept == null ? null : kept.key;
            });
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public boolean equals(@Nullable Object other) {
            StaleKey mine = key.get();
            return this == other
                    || (mine != null && other instanceof TableKey tableKey && mine.equals(tableKey.key.get()));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    /** The calls of one key that are in progress. */
    private static final class ConcurrentCalls {
        final StaleKey key;
        final int valueKeyHash;
        int calls;
        long firstAllowedToKeep;

        ConcurrentCalls(StaleKey key, int valueKeyHash) {
            this.valueKeyHash = valueKeyHash;
            this.key = key;
        }
    }

    private final TimeSource time;
    private final StaleBudget budget;
    private final Map<TableKey, Entry> values = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<StaleKey, ConcurrentCalls> inProgress = new HashMap<>();

    // Not a monitor, because it is held while the arguments' own equals runs.
    private final ReentrantLock lock = new ReentrantLock();

    private volatile long bytes;
    private long lastNumber;
    private boolean inBudget;
    private boolean closed;
    private @Nullable Runnable cancelSweep;

    StaleValues(TimeSource time, StaleBudget budget) {
        this.time = time;
        this.budget = budget;
    }

    /** Notes that a call begins. The result must be closed when the call ends. */
    Access open(StaleKey key, int valueKeyHash) {
        return locked(() -> {
            ConcurrentCalls concurrent =
                    inProgress.computeIfAbsent(key, absent -> new ConcurrentCalls(key, valueKeyHash));
            concurrent.calls++;
            Entry earlier = values.get(TableKey.of(key));
            Kept kept = earlier == null ? null : earlier.kept.get();
            return new Access(
                    key,
                    concurrent,
                    ++lastNumber,
                    earlier != null && kept != null && kept.key.hasSameState(key) ? earlier.keyBytes : 0);
        });
    }

    /** One call's access to the value of its key. */
    final class Access implements AutoCloseable {
        private final StaleKey key;
        private final ConcurrentCalls concurrent;

        /** The size of a key in the same state that was measured before, or 0. */
        private final long knownKeyBytes;

        private long number;

        private Access(StaleKey key, ConcurrentCalls concurrent, long number, long knownKeyBytes) {
            this.knownKeyBytes = knownKeyBytes;
            this.key = key;
            this.concurrent = concurrent;
            this.number = number;
        }

        @Nullable
        Kept get() {
            Entry entry = locked(() -> values.get(TableKey.of(key)));
            return entry == null || entry.nanosLeft(time.nanos()) < 0 ? null : entry.kept.get();
        }

        void keep(@Nullable Object value, long maxAge) {
            long keyBytes = knownKeyBytes > 0 ? knownKeyBytes : SizeEstimator.bytesOf(key);
            long size = keyBytes + SizeEstimator.bytesOf(value);
            Entry entry = new Entry(
                    new SoftReference<>(new Kept(key, value)),
                    concurrent.valueKeyHash,
                    time.nanos(),
                    maxAge,
                    keyBytes,
                    size);
            lock.lock();
            try {
                if (number < concurrent.firstAllowedToKeep) {
                    return;
                }
                concurrent.firstAllowedToKeep = number;
                remove(TableKey.of(key));
                if (budget.couldHold(entry.bytes) && !closed) {
                    add(TableKey.of(key.hashCode(), entry.kept), entry);
                }
            } finally {
                lock.unlock();
            }
            budget.enforce();
        }

        /**
         * Removes the value. The other calls in progress may have read older data, so none of them may keep its result.
         */
        void drop() {
            lock.lock();
            try {
                remove(TableKey.of(key));
                number = ++lastNumber;
                concurrent.firstAllowedToKeep = number;
            } finally {
                lock.unlock();
            }
        }

        /**
         * As {@link #drop}. If this caller had a value, the data behind it has been deleted, so other callers' copies
         * are removed too. A caller who never had one may simply have asked for another user's data.
         */
        void dropEveryCopy() {
            lock.lock();
            try {
                Kept own = get();
                if (own != null && !StalePolicy.isEmpty(own.value)) {
                    values.entrySet().stream()
                            .filter(each -> each.getValue().valueKeyHash == concurrent.valueKeyHash)
                            .map(Map.Entry::getKey)
                            .toList()
                            .forEach(StaleValues.this::remove);
                    inProgress.values().stream()
                            .filter(other -> other.valueKeyHash == concurrent.valueKeyHash)
                            .forEach(other -> other.firstAllowedToKeep = lastNumber + 1);
                }
                drop();
            } finally {
                lock.unlock();
            }
        }

        @Override
        public void close() {
            lock.lock();
            try {
                if (--concurrent.calls == 0) {
                    inProgress.remove(concurrent.key);
                }
            } finally {
                lock.unlock();
            }
        }
    }

    private void add(TableKey tableKey, Entry entry) {
        if (!inBudget) {
            inBudget = true;
            budget.include(this);
        }
        Entry replaced = values.put(tableKey, entry);
        bytes += entry.bytes - (replaced == null ? 0 : replaced.bytes);
        if (values.size() > CAPACITY) {
            evictLeastRecentlyUsed();
        }
        if (cancelSweep == null) {
            sweepAfter(entry.maxAge);
        }
    }

    private void remove(TableKey tableKey) {
        Entry removed = values.remove(tableKey);
        if (removed != null) {
            bytes -= removed.bytes;
        }
    }

    void evictLeastRecentlyUsed() {
        lock.lock();
        try {
            Iterator<Entry> eldest = values.values().iterator();
            if (eldest.hasNext()) {
                bytes -= eldest.next().bytes;
                eldest.remove();
            }
        } finally {
            lock.unlock();
        }
    }

    /** A value is still good at exactly its maximum age, so the sweep comes just after. */
    private void sweepAfter(long nanosLeft) {
        long delay = Math.max(MIN_SWEEP_NANOS, Math.min(MAX_SWEEP_NANOS, nanosLeft) + 1);
        cancelSweep = time.schedule(delay, () -> time.execute(this::sweep));
    }

    private void sweep() {
        lock.lock();
        try {
            long now = time.nanos();
            long soonest = Long.MAX_VALUE;
            for (Iterator<Entry> all = values.values().iterator(); all.hasNext(); ) {
                Entry entry = all.next();
                if (entry.nanosLeft(now) < 0 || entry.kept.get() == null) {
                    bytes -= entry.bytes;
                    all.remove();
                } else {
                    soonest = Math.min(soonest, entry.nanosLeft(now));
                }
            }
            cancelSweep = null;
            if (!values.isEmpty()) {
                sweepAfter(soonest);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Frees the values, and keeps no more. */
    void close() {
        lock.lock();
        try {
            closed = true;
            values.clear();
            bytes = 0;
            if (cancelSweep != null) {
                cancelSweep.run();
            }
        } finally {
            lock.unlock();
        }
    }

    int count() {
        return locked(values::size);
    }

    /** The estimated size of the keys and values. */
    long bytes() {
        return bytes;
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
