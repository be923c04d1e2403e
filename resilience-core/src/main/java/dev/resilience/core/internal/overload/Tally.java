package dev.resilience.core.internal.overload;

import java.util.concurrent.atomic.AtomicLong;

/** Counts durations and adds them up in one atomic word, so that a reader gets a pair that belongs together. */
final class Tally {
    private static final int MICROS_BITS = 38;
    private static final long LONGEST_MICROS = 60_000_000;

    private final AtomicLong packed = new AtomicLong();

    record Sum(long count, double seconds) {
        double mean() {
            return seconds / count;
        }

        Sum plus(Sum other) {
            return new Sum(count + other.count, seconds + other.seconds);
        }
    }

    static final Sum NOTHING = new Sum(0, 0);

    void add(long nanos) {
        packed.getAndAdd((1L << MICROS_BITS) + Math.max(1, Math.min(nanos / 1000, LONGEST_MICROS)));
    }

    Sum drain() {
        if (packed.get() == 0) {
            return NOTHING;
        }
        long word = packed.getAndSet(0);
        return new Sum(word >>> MICROS_BITS, (word & ((1L << MICROS_BITS) - 1)) / 1e6);
    }
}
