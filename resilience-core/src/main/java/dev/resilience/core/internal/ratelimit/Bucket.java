package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.List;
import java.util.function.Consumer;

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
    long take(RateParameters rule, int cost, long maxWait);

    /**
     * Hands over what is out, and then retires the bucket. In that order, a thread that finds the bucket retired also
     * finds its use in the summary.
     */
    void retire(RateParameters rule, Consumer<Step> summary);

    /** A key's bucket that has at least as much out as any bucket that one of these steps came from. */
    static Bucket restore(RateParameters rule, List<Step> steps) {
        return switch (rule.algorithm) {
            case FIXED_WINDOW -> new FixedWindow(rule, steps);
            case SLIDING_WINDOW -> new SlidingWindow(rule, true, steps);
            default -> new GcraBucket(steps);
        };
    }

    /** The step of a bucket from which that many permits are taken now, or as many as it holds. */
    static Step stepOf(RateParameters rule, double used) {
        double out = Math.min(used, (double) rule.capacity);
        long now = rule.now();
        return switch (rule.algorithm) {
            case FIXED_WINDOW -> new Step((now / rule.period + 1) * rule.period, (int) Math.ceil(out));
            case SLIDING_WINDOW -> new Step(now + rule.period, (int) Math.ceil(out));
            default -> GcraBucket.step(now + (long) (out * rule.interval));
        };
    }

    /** A bucket that starts with some permits out. */
    static Bucket create(RateParameters rule, boolean keyed, double used) {
        List<Step> steps = used == 0 ? List.of() : List.of(stepOf(rule, used));
        return rule.algorithm == Algorithm.SLIDING_WINDOW
                ? new SlidingWindow(rule, keyed, steps)
                : restore(rule, steps);
    }
}
