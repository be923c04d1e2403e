package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * The token bucket and the leaky bucket, by the generic cell rate algorithm (GCRA). The state is one number, the
 * theoretical arrival time: the time at which all permits taken so far will have drained. There is no count of tokens
 * to round, so no fraction of a token is lost. A token bucket lets a call proceed as soon as it fits. A leaky bucket
 * does so when all earlier calls have drained.
 */
final class GcraBucket extends AtomicLong implements Bucket {
    GcraBucket(List<Step> steps) {
        for (Step step : steps) {
            set(Math.max(get(), step.until()));
        }
    }

    /** The time is the whole state, so every step has the same count. */
    static Step step(long drained) {
        return new Step(drained, 1);
    }

    @Override
    public long take(RateParameters params, int cost, long maxWait) {
        // Reading the clock is slow, so it is done before the compare-and-set loop. An old reading can only cause a
        // wrong refusal, so it is repeated before a refusal if the state has changed.
        long before = get();
        long now = params.now();
        while (true) {
            long drained = get();
            if (drained == RETIRED) {
                return RETIRED;
            }
            params.noteUse(now);
            long drainStart = Math.max(drained, now);
            long fitsAt = drainStart - (params.capacity - cost) * params.interval;
            boolean leaky = params.algorithm == Algorithm.LEAKY_BUCKET;
            long at = leaky ? drainStart : Math.max(fitsAt, now);
            long tooEarlyBy = Math.max(at - maxWait, params.boundedQueue ? fitsAt : 0) - now;
            if (tooEarlyBy <= 0) {
                if (compareAndSet(drained, drainStart + cost * params.intervalAt(at))) {
                    return at;
                }
            } else if (drained == before) {
                return -tooEarlyBy;
            } else {
                before = drained;
                now = params.now();
            }
        }
    }

    @Override
    public void refund(RateParameters params, int cost, long at) {
        long charged = cost * params.intervalAt(at);
        if (params.algorithm == Algorithm.LEAKY_BUCKET) {
            compareAndSet(at + charged, at); // Only the last call in the queue is refunded, or two would run together.
        } else {
            // Calls that wait behind this one keep their times, so the permits reserved for them cannot be granted
            // again.
            long drainedIfLast = at + charged + (params.capacity - cost) * params.interval;
            updateAndGet(drained -> drained == RETIRED
                    ? RETIRED
                    : drained - Math.max(0, charged - Math.max(0, drained - drainedIfLast)));
        }
    }

    @Override
    public double used(RateParameters params, long now) {
        return (double) restoredIn(params, now) / params.interval;
    }

    @Override
    public long restoredIn(RateParameters params, long now) {
        long drained = get();
        return drained == RETIRED ? 0 : Math.max(0, drained - now);
    }

    @Override
    public void retire(RateParameters params, Consumer<Step> summary) {
        for (long drained = get(); drained != RETIRED; drained = get()) {
            summary.accept(step(drained));
            compareAndSet(drained, RETIRED);
        }
    }
}
