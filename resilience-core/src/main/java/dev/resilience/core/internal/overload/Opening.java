package dev.resilience.core.internal.overload;

/**
 * A route's first moments. Its quickest calls end first, so latency and the calls in flight climb just as they do in a
 * queue. The difference is that a queue lets no call overtake: here, some end in a fraction of the recent latency.
 * Times are in seconds.
 */
final class Opening {
    private static final int FEW_ANSWERS = 40;

    private volatile long overtakingNanos;
    private volatile boolean overtaken;
    private double age;
    private long answers;

    void record(long nanos) {
        // An answer that is quicker still came from a cache, and says nothing about a queue behind it.
        long bound = overtakingNanos;
        if (nanos < bound && nanos > bound / 4) {
            overtaken = true;
        }
    }

    /** Whether a call has overtaken since the last tick. That counts up to the age of {@code trustedFor}. */
    boolean overtaken(double trustedFor) {
        boolean seen = overtaken;
        overtaken = false;
        return seen && age < trustedFor;
    }

    /** Takes in one tick of a route that has answered. The opening ends once slow calls have had time to end. */
    void update(double elapsed, long answered, double baseline, double latency) {
        age += elapsed;
        answers += answered;
        boolean open = age < Math.max(0.5, 8 * baseline) || answers < FEW_ANSWERS;
        overtakingNanos = open ? (long) (latency / 2 * 1e9) : 0;
    }
}
