package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import org.jspecify.annotations.Nullable;

/** A priority, or the lack of one, with the delay that it accepts on a bottleneck that has no gate. */
enum Rank {
    /** The targets of P0 and P1 hold back only a flood of their own, and stay well under a client's patience. */
    P0(Priority.P0, 2, 450, 0.98, 650),
    /** For windows only: P0 for a caller whom no P0 feature has served lately. It yields to purchases that have begun. */
    NEWCOMER(Priority.P0, 2, 280, 0.98, 650),
    P1(Priority.P1, 1.5, 150, 0.95, 500),
    /** A refusal names it as P2, the highest priority that it outranks. */
    NONE(Priority.P2, 1.25, 30, 0.92, 400),
    /** A queue as long as the work in service keeps the bottleneck busy when other arrivals pause by chance. */
    P2(Priority.P2, 1, 0, 0.89, 400),
    /** Just above the chance delay of a bottleneck that is busy but not full. */
    P3(Priority.P3, 0.3, 0, 0.86, 400);

    /** A delay of this much is usual for any code, from the scheduler and the garbage collector alone. */
    static final double NOISE_NANOS = 5e6;

    final Priority priority;

    /** The share of the server's threads beyond which it is refused. What P0 leaves is for the actuator. */
    final double threadShare;

    /** For how long all threads may be busy before it is refused. Any longer, and clients would hang up in the server's queue. */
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

    /** P0 has its own timeouts and breakers, and work with no priority may be meant to hang. */
    boolean mayStall() {
        return priority != Priority.P0 && this != NONE;
    }

    Rank orBetter(Rank other) {
        return outranks(other) ? this : other;
    }
}
