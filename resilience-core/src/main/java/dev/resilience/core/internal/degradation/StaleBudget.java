package dev.resilience.core.internal.degradation;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The memory that the stale values of all features share. Eviction starts with the feature that holds the most. */
final class StaleBudget {
    /** Stale values are needed only during failures, so the application keeps nine tenths of its heap. */
    private static final int HEAP_DIVISOR = 10;

    private final List<StaleValues> tables = new CopyOnWriteArrayList<>();
    private final long maxBytes;

    StaleBudget() {
        this(Runtime.getRuntime().maxMemory() / HEAP_DIVISOR);
    }

    StaleBudget(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    void include(StaleValues table) {
        tables.add(table);
    }

    boolean couldHold(long bytes) {
        return bytes <= maxBytes;
    }

    /** Evicts until all values fit. It takes the tables' locks, so the caller must hold none. */
    void enforce() {
        while (true) {
            long total = 0;
            StaleValues largest = null;
            for (StaleValues table : tables) {
                total += table.bytes();
                largest = largest == null || table.bytes() > largest.bytes() ? table : largest;
            }
            if (largest == null || total <= maxBytes) {
                return;
            }
            largest.evictLeastRecentlyUsed();
        }
    }
}
