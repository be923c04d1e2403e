package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import org.jspecify.annotations.Nullable;

/**
 * A priority, or no priority. Each has a target delay on a bottleneck with no gate, which is a number of baselines plus
 * a time. Each may also use a share of the server's threads, and more than that for the length of a burst.
 */
enum Rank {
    /** The targets of P0 and P1 limit only a flood of their own calls, and stay well under a client's timeout. */
    P0(Priority.P0, 2, 450, 0.98, 650),
    /** For windows only: P0 for a caller who has not used a P0 feature recently. It yields to purchases in progress. */
    NEWCOMER(Priority.P0, 2, 280, 0.98, 650),
    P1(Priority.P1, 1.5, 150, 0.95, 500),
    /** No priority. A refusal reports it as P2, the highest priority that it outranks. */
    NONE(Priority.P2, 1.25, 30, 0.92, 400),
    /** A queue as long as the work in progress keeps the bottleneck busy during random gaps between arrivals. */
    P2(Priority.P2, 1, 0, 0.89, 400),
    /** Just above the random delay at a bottleneck that is busy but not full. */
    P3(Priority.P3, 0.3, 0, 0.86, 400);

    /** A delay of this much is usual for any code, from the scheduler and the garbage collector alone. */
    static final double NOISE_NANOS = 5e6;

    final Priority priority;

    /** The share of the server's threads beyond which it is refused. What P0 leaves is for the actuator. */
    final double threadShare;

    /**
     * How long all threads may be busy before it is refused. After that, clients would time out in the server's queue.
     */
    final long burstNanos;

    private final double baselines;
    private final double extraNanos;

    Rank(Priority priority, double baselines, int extraMillis, double threadShare, int burstMillis) {
        this.threadShare = threadShare;
        this.burstNanos = burstMillis * 1_000_000L;
        this.priority = priority;
        this.baselines = baselines;
        this.extraNanos = extraMillis * 1e6;
    }

    static Rank of(@Nullable Priority priority) {
        return priority == null
                ? NONE
                : switch (priority) {
                    case P0 -> P0;
                    case P1 -> P1;
                    case P2 -> P2;
                    case P3 -> P3;
                };
    }

    /** The target delay, in nanoseconds. */
    double target(double baseline) {
        return baselines * (baseline + NOISE_NANOS) + extraNanos;
    }

    boolean outranks(Rank other) {
        return ordinal() < other.ordinal();
    }

    boolean isImportant() {
        return outranks(NONE);
    }

    /**
     * Whether a flow is limited when it stops answering. P0 relies on its own timeouts and breakers, and work with no
     * priority may be meant to block.
     */
    boolean mayStall() {
        return priority != Priority.P0 && this != NONE;
    }

    Rank orHigher(Rank other) {
        return outranks(other) ? this : other;
    }
}
