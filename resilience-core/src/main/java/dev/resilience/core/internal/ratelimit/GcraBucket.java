package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * The token bucket and the leaky bucket. Both are one number: the time at which all that was taken will have drained.
 * There is no count of tokens to round, so no fraction of one is lost. They differ in when a call may go: from a token
 * bucket as soon as it fits, from a leaky bucket when all before it has drained.
 */
final class GcraBucket extends AtomicLong implements Bucket {
    GcraBucket(List<Step> steps) {
        for (Step step : steps) {
            set(Math.max(get(), step.until()));
        }
    }

    /** The time says it all, so every step has the same count. */
    static Step step(long drained) {
        return new Step(drained, 1);
    }

    @Override
    public long take(RateParameters rule, int cost, long maxWait) {
        // The clock is slow, so it is read outside the race with other threads. An old reading can only refuse wrongly.
        long before = get();
        long now = rule.now();
        while (true) {
            long drained = get();
            if (drained == RETIRED) {
                return RETIRED;
            }
            rule.touch(now);
            long turn = Math.max(drained, now);
            long fits = turn - (rule.capacity - cost) * rule.interval;
            boolean leaky = rule.algorithm == Algorithm.LEAKY_BUCKET;
            long at = leaky ? turn : Math.max(fits, now);
            long early = Math.max(at - maxWait, rule.boundedQueue ? fits : 0) - now;
            if (early <= 0) {
                if (compareAndSet(drained, turn + cost * rule.intervalAt(at))) {
                    return at;
                }
            } else if (drained == before) {
                return -early;
            } else {
                before = drained;
                now = rule.now();
            }
        }
    }

    @Override
    public void refund(RateParameters rule, int cost, long at) {
        long charged = cost * rule.intervalAt(at);
        if (rule.algorithm == Algorithm.LEAKY_BUCKET) {
            compareAndSet(at + charged, at); // Only the last in the queue: else two calls would leave together.
        } else {
            // Calls that wait behind this one keep their times, so what they were promised cannot be handed out again.
            long alone = at + charged + (rule.capacity - cost) * rule.interval;
            updateAndGet(drained ->
                    drained == RETIRED ? RETIRED : drained - Math.max(0, charged - Math.max(0, drained - alone)));
        }
    }

    @Override
    public double used(RateParameters rule) {
        return (double) restoredIn(rule) / rule.interval;
    }

    @Override
    public long restoredIn(RateParameters rule) {
        long drained = get();
        return drained == RETIRED ? 0 : Math.max(0, drained - rule.now());
    }

    @Override
    public void retire(RateParameters rule, Consumer<Step> summary) {
        for (long drained = get(); drained != RETIRED; drained = get()) {
            summary.accept(step(drained));
            compareAndSet(drained, RETIRED);
        }
    }
}
