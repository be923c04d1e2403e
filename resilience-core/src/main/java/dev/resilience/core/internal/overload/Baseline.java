package dev.resilience.core.internal.overload;

/** A flow's latency when nothing queues, in nanoseconds. One thread at a time changes it. */
final class Baseline {
    /** It is a moving average over this time, which is long enough that a growing queue outruns it. */
    private static final double MEMORY_NANOS = 30e9;

    /** A flow that has been calm for this long did not start in a queue, which would have shown by then. */
    private static final double TRUSTED_AFTER_NANOS = 3e9;

    private static final int TRUSTED_AFTER_LATENCIES = 10;

    /** A higher baseline comes to be trusted over this many times the memory. */
    private static final int TRUST_MEMORIES = 4;

    /** A doubtful baseline follows a much lower latency this quickly. */
    private static final double DOUBTFUL_WEIGHT = 0.25;

    /** The lowest of many averages is about this far under their usual value. */
    private static final double CALM_MARGIN = 1.25;

    private static final int FIRST_CALLS = 16;

    private volatile double value;

    /** The lowest value that is known to hold no queue, or 0. */
    private volatile double trusted;

    /** The same, from calm rounds alone. */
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

    /** Takes in the mean of a round in which nothing seemed to queue. It is steady if no calls are piling up. */
    void learn(double latency, int count, double elapsed, boolean steady) {
        calls += count;
        measured = true;
        calmNanos += steady ? elapsed : 0;
        double weight = elapsed / (elapsed + MEMORY_NANOS);
        double most = Math.max(value, 2 * trusted + Rank.NOISE_NANOS); // A queue may creep up.
        double next = value
                + Math.max(latency < value / 2 && isDoubtful() ? DOUBTFUL_WEIGHT : weight, count / calls)
                        * (latency - value);
        value = trusted == 0 ? next : Math.min(next, most);
        if (calmNanos >= Math.max(TRUSTED_AFTER_NANOS, TRUSTED_AFTER_LATENCIES * value)) {
            trusted = trusted == 0 ? value : Math.min(value, trusted * (1 + weight / TRUST_MEMORIES));
            calm = calm == 0 ? trusted : Math.min(trusted, calm * (1 + weight / TRUST_MEMORIES));
        }
    }

    /** The first calls to end are the quickest, so later ones are not late by any fair measure. */
    boolean isNew() {
        return calls < FIRST_CALLS;
    }

    boolean isTrusted() {
        return trusted > 0;
    }

    /** Gives up most of a rise that has yet to be trusted. */
    void distrust() {
        value = trusted == 0 ? value : Math.min(value, 2 * trusted);
    }

    /** Takes a latency that did not rise with more calls, or did not fall with fewer. Only the latter proves much. */
    void adopt(double latency, boolean withFewerCalls) {
        value = latency;
        if (withFewerCalls) {
            trusted = trusted == 0 ? latency / 2 : Math.min(latency, 2 * trusted);
        }
    }

    /** Whether it may have been learned in a queue, as after a start in a surge. */
    boolean isDoubtful() {
        return value > 2 * trusted + Rank.NOISE_NANOS;
    }

    void lowerTo(double latency) {
        value = Math.max(Math.min(value, trusted), Math.min(value, latency));
    }

    /** Gives up every rise that calm rounds have not shown. */
    void returnToCalm() {
        if (calm > 0) {
            trusted = Math.min(trusted, calm);
            value = Math.min(value, CALM_MARGIN * calm);
        }
    }
}
