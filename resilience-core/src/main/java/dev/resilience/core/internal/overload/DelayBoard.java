package dev.resilience.core.internal.overload;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** The congestion signals that flows share with each other, by rank. Each notice expires unless it is renewed. */
final class DelayBoard {
    private static final int RANKS = Rank.values().length;

    private record Notice(double value, long until) {}

    private final AtomicReferenceArray<@Nullable Notice> delayed = new AtomicReferenceArray<>(RANKS);
    private final AtomicReferenceArray<@Nullable Notice> limited = new AtomicReferenceArray<>(RANKS);
    private final AtomicReferenceArray<@Nullable Notice> draining = new AtomicReferenceArray<>(RANKS);

    /** A run of calls was late, by this much on average. */
    void postDelay(Rank rank, double delay, long until) {
        delayed.set(rank.ordinal(), new Notice(delay, until));
    }

    /** A window is full and meets its target. It may keep a queue that delays lower priorities. */
    void postLimited(Rank rank, long until) {
        limited.set(rank.ordinal(), new Notice(1, until));
    }

    /** A window has shrunk, but the queue that it admitted has not drained yet. */
    void postDraining(Rank rank, long until) {
        draining.set(rank.ordinal(), new Notice(1, until));
    }

    /** The longest delay of a higher priority, or 0. */
    double delayAbove(Rank rank, long now) {
        return largest(delayed, 0, rank.ordinal(), now);
    }

    boolean isLimitedAtOrAbove(Rank rank, long now) {
        return largest(limited, 0, rank.ordinal() + 1, now) > 0;
    }

    boolean isDrainingBelow(Rank rank, long now) {
        return largest(draining, rank.ordinal() + 1, RANKS, now) > 0;
    }

    private static double largest(AtomicReferenceArray<@Nullable Notice> notices, int from, int to, long now) {
        double largest = 0;
        for (int i = from; i < to; i++) {
            Notice notice = notices.get(i);
            largest = notice != null && notice.until - now > 0 ? Math.max(largest, notice.value) : largest;
        }
        return largest;
    }
}
