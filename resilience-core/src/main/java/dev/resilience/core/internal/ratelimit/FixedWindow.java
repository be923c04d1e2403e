package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** A fixed window counter. It numbers the permits of all windows in one sequence, and stores the next free number. */
final class FixedWindow extends AtomicLong implements Bucket {
    /** A step is the end of the last window that has permits in use, and their number. */
    FixedWindow(RateParameters params, List<Step> steps) {
        for (Step step : steps) {
            set(Math.max(get(), first(params, step.until() - params.period) + step.count()));
        }
    }

    private static long first(RateParameters params, long time) {
        return time / params.period * params.count;
    }

    @Override
    public long take(RateParameters params, int cost, long maxWait) {
        while (true) {
            long next = get();
            if (next == RETIRED) {
                return RETIRED;
            }
            long now = params.now();
            long from = Math.max(next, first(params, now));
            long window = (from + cost - 1) / params.count; // A call's permits all come from one window.
            long at = Math.max(now, window * params.period);
            if (at - now > maxWait) {
                return now + maxWait - at;
            }
            if (compareAndSet(next, Math.max(from, window * params.count) + cost)) {
                return at;
            }
        }
    }

    @Override
    public void refund(RateParameters params, int cost, long at) {
        updateAndGet(next -> next != RETIRED && (next - 1) / params.count == at / params.period ? next - cost : next);
    }

    @Override
    public double used(RateParameters params, long now) {
        long next = get();
        return next == RETIRED ? 0 : (double) Math.max(0, next - first(params, now));
    }

    @Override
    public long restoredIn(RateParameters params, long now) {
        long next = get();
        return next <= 0 ? 0 : Math.max(0, ((next - 1) / params.count + 1) * params.period - now);
    }

    @Override
    public void retire(RateParameters params, Consumer<Step> summary) {
        for (long next = get(); next != RETIRED; next = get()) {
            if (next > 0) {
                long window = (next - 1) / params.count;
                summary.accept(new Step((window + 1) * params.period, (int) (next - window * params.count)));
            }
            compareAndSet(next, RETIRED);
        }
    }
}
