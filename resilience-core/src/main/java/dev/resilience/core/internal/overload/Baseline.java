package dev.resilience.core.internal.overload;

/** A flow's latency when nothing queues, in nanoseconds. One thread at a time changes it. */
final class Baseline {
    /** It is a moving average over this time, which is long enough that a growing queue outruns it. */
    private static final double MEMORY_NANOS = 30e9;

    /** If a flow has been calm for this long, and for this many latencies, it did not start in a queue. */
    private static final double TRUSTED_AFTER_NANOS = 3e9;

    private static final int TRUSTED_AFTER_LATENCIES = 10;

    /** A rise of the baseline becomes trusted over this many times {@link #MEMORY_NANOS}. */
    private static final int TRUST_MEMORIES = 4;

    /** The weight of a much lower latency in a suspect baseline. */
    private static final double SUSPECT_WEIGHT = 0.25;

    /** The lowest of many averages is about this far under their usual value. */
    private static final double CALM_MARGIN = 1.25;

    private static final int FIRST_CALLS = 16;

    private volatile double value;

    /** The lowest value that is known to include no queueing, or 0. */
    private volatile double trusted;

    /** Like {@link #trusted}, but learned only from calm rounds. */
    private volatile double calm;

    private volatile boolean measured;
    private double calls;
    private double calmNanos;

    boolean isMeasured() {
        return measured;
    }

    double get() {
        return value;
    }

    /**
     * Adds the mean latency of a round in which nothing seemed to queue. A round is steady if calls are not piling up.
     */
    void learn(double latency, int count, double elapsed, boolean steady) {
        calls += count;
        measured = true;
        calmNanos += steady ? elapsed : 0;
        double weight = elapsed / (elapsed + MEMORY_NANOS);
        double step = Math.max(latency < value / 2 && isSuspect() ? SUSPECT_WEIGHT : weight, count / calls);
        double next = value + step * (latency - value);
        // The bound keeps the average from following a queue that grows slowly.
        value = trusted == 0 ? next : Math.min(next, Math.max(value, 2 * trusted + Rank.NOISE_NANOS));
        if (calmNanos >= Math.max(TRUSTED_AFTER_NANOS, TRUSTED_AFTER_LATENCIES * value)) {
            trusted = trusted == 0 ? value : Math.min(value, trusted * (1 + weight / TRUST_MEMORIES));
            calm = calm == 0 ? trusted : Math.min(trusted, calm * (1 + weight / TRUST_MEMORIES));
        }
    }

    /** Whether it is from too few calls. The first calls to end are the quickest, so later ones would seem late. */
    boolean isNew() {
        return calls < FIRST_CALLS;
    }

    boolean isTrusted() {
        return trusted > 0;
    }

    /** Lowers it to at most twice the trusted value. */
    void dropUntrustedRise() {
        value = trusted == 0 ? value : Math.min(value, 2 * trusted);
    }

    /**
     * Takes a latency that did not rise with more calls, or did not fall with fewer. Only the second case is strong
     * evidence.
     */
    void adopt(double latency, boolean withFewerCalls) {
        value = latency;
        if (withFewerCalls) {
            trusted = trusted == 0 ? latency / 2 : Math.min(latency, 2 * trusted);
        }
    }

    /** Whether it may have been learned in a queue, as after a start in a surge. */
    boolean isSuspect() {
        return value > 2 * trusted + Rank.NOISE_NANOS;
    }

    /** Lowers it to this latency, but not below the trusted value. */
    void lowerTo(double latency) {
        value = Math.max(Math.min(value, trusted), Math.min(value, latency));
    }

    /** Undoes every rise that calm rounds have not confirmed. */
    void returnToCalm() {
        if (calm > 0) {
            trusted = Math.min(trusted, calm);
            value = Math.min(value, CALM_MARGIN * calm);
        }
    }
}
