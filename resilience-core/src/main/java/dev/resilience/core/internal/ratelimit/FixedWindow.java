package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Numbers every permit of every window from the start of time, and holds the number of the next one. */
final class FixedWindow extends AtomicLong implements Bucket {
    /** A step is the end of the last window that has permits out, and their number. */
    FixedWindow(RateParameters rule, List<Step> steps) {
        for (Step step : steps) {
            set(Math.max(get(), first(rule, step.until() - rule.period) + step.count()));
        }
    }

    private static long first(RateParameters rule, long time) {
        return time / rule.period * rule.count;
    }

    @Override
    public long take(RateParameters rule, int cost, long maxWait) {
        while (true) {
            long next = get();
            if (next == RETIRED) {
                return RETIRED;
            }
            long now = rule.now();
            long from = Math.max(next, first(rule, now));
            long window = (from + cost - 1) / rule.count; // A call's permits all come from one window.
            long at = Math.max(now, window * rule.period);
            if (at - now > maxWait) {
                return now + maxWait - at;
            }
            if (compareAndSet(next, Math.max(from, window * rule.count) + cost)) {
                return at;
            }
        }
    }

    @Override
    public void refund(RateParameters rule, int cost, long at) {
        updateAndGet(next -> next != RETIRED && (next - 1) / rule.count == at / rule.period ? next - cost : next);
    }

    @Override
    public double used(RateParameters rule) {
        long next = get();
        return next == RETIRED ? 0 : (double) Math.max(0, next - first(rule, rule.now()));
    }

    @Override
    public long restoredIn(RateParameters rule) {
        long next = get();
        return next <= 0 ? 0 : Math.max(0, ((next - 1) / rule.count + 1) * rule.period - rule.now());
    }

    @Override
    public void retire(RateParameters rule, Consumer<Step> summary) {
        for (long next = get(); next != RETIRED; next = get()) {
            if (next > 0) {
                long window = (next - 1) / rule.count;
                summary.accept(new Step((window + 1) * rule.period, (int) (next - window * rule.count)));
            }
            compareAndSet(next, RETIRED);
        }
    }
}
