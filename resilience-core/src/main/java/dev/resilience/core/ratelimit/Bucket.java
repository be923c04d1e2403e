package dev.resilience.core.ratelimit;

/**
 * One key's state under one algorithm. It reads the clock after its own state, so that a thread that was paused cannot
 * judge newer state by an older time.
 */
interface Bucket extends Allowance {
    /** The bucket has left its table; ask the table again. */
    long RETIRED = Long.MIN_VALUE;

    /**
     * Takes permits, at most {@code rule.capacity}. The answer is the time at which the call may go, or else minus the
     * time until the same request would be granted, or {@link #RETIRED}.
     */
    long take(Rule rule, int cost, long maxWait);

    /** Retires the bucket if it is as good as new. */
    boolean retire(Rule rule);

    /** A bucket that starts with some permits out. */
    static Bucket create(Rule rule, boolean keyed, double used) {
        double out = Math.min(used, (double) rule.capacity);
        return switch (rule.algorithm) {
            case FIXED_WINDOW -> new FixedWindow(rule, (long) Math.ceil(out));
            case SLIDING_WINDOW -> new SlidingWindow(rule, keyed, (int) Math.ceil(out));
            default -> new Drain(rule, out);
        };
    }
}
