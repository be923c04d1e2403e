package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.List;
import java.util.function.Consumer;

/**
 * One key's state under one algorithm. It reads the clock after its own state, so that a thread that was paused cannot
 * compare newer state with an older time.
 */
interface Bucket extends Allowance {
    /** The bucket was evicted from its table, so the caller must look up the key again. */
    long RETIRED = Long.MIN_VALUE;

    /**
     * Takes at most {@code params.capacity} permits. It returns the time at which the call may proceed. For a refusal
     * it returns the negated time until the same request would be granted. It may also return {@link #RETIRED}.
     */
    long take(RateParameters params, int cost, long maxWait);

    /**
     * Passes the permits in use to the summary, and then retires the bucket. In that order, a thread that finds the
     * bucket retired also finds its use in the summary.
     */
    void retire(RateParameters params, Consumer<Step> summary);

    /** A key's bucket that has at least as many permits in use as any bucket that one of these steps came from. */
    static Bucket restore(RateParameters params, List<Step> steps) {
        return switch (params.algorithm) {
            case FIXED_WINDOW -> new FixedWindow(params, steps);
            case SLIDING_WINDOW -> new SlidingWindow(params, true, steps);
            default -> new GcraBucket(steps);
        };
    }

    /** The step of a bucket that has this many permits in use now, up to its capacity. */
    static Step stepOf(RateParameters params, double used) {
        double inUse = Math.min(used, (double) params.capacity);
        long now = params.now();
        return switch (params.algorithm) {
            case FIXED_WINDOW -> new Step((now / params.period + 1) * params.period, (int) Math.ceil(inUse));
            case SLIDING_WINDOW -> new Step(now + params.period, (int) Math.ceil(inUse));
            default -> GcraBucket.step(now + (long) (inUse * params.interval));
        };
    }

    /** A bucket that starts with some permits in use. */
    static Bucket create(RateParameters params, boolean keyed, double used) {
        List<Step> steps = used == 0 ? List.of() : List.of(stepOf(params, used));
        return params.algorithm == Algorithm.SLIDING_WINDOW
                ? new SlidingWindow(params, keyed, steps)
                : restore(params, steps);
    }
}
