package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/**
 * A sliding window log of grants, which never allows more than the count in any window.
 *
 * <p>The log is bounded. It is exact while it is short. Once it is long, a grant joins the last entry if both fall in
 * the same slice of the period, and the entry takes the later time. Permits then come back up to one slice late, and
 * never early. A key's log has at most 64 + 34 entries of 12 bytes; the one log of a limit with no key, 4096 + 1026.
 */
final class SlidingWindow implements Bucket {
    /** An evicted log is merged more coarsely, so that one key takes little of the summary. */
    private static final int SUMMARY_SLICES = 8;

    // A limit may have very many keys, but only one log with no key. That one can therefore be more precise.
    private static final int KEYED_EXACT_ENTRIES = 64;
    private static final int KEYED_SLICES = 32;
    private static final int KEYLESS_EXACT_ENTRIES = 4096;
    private static final int KEYLESS_SLICES = 1024;

    private final int exactEntries;
    private final int slices;
    private long[] times = new long[1];
    private int[] costs = new int[1];
    private int head;
    private int size;
    private long total;
    private long lastDropped = -1;

    /** Entries are dropped when a waiting call is granted their place, so no later call may go before that one. */
    private long notBefore;

    private boolean retired;

    /** A step is the time at which an entry leaves the window, and the permits of that entry and all later ones. */
    SlidingWindow(RateParameters params, boolean keyed, List<Step> steps) {
        exactEntries = keyed ? KEYED_EXACT_ENTRIES : KEYLESS_EXACT_ENTRIES;
        slices = keyed ? KEYED_SLICES : KEYLESS_SLICES;
        if (!steps.isEmpty()) {
            restore(params, steps);
        }
    }

    private void restore(RateParameters params, List<Step> steps) {
        List<Step> latestFirst = new ArrayList<>(steps);
        latestFirst.sort(Comparator.comparingLong(Step::until).reversed());
        notBefore = latestFirst.get(0).until() - params.period;
        int[] permits = new int[latestFirst.size()];
        int later = 0;
        for (int i = 0; i < permits.length && latestFirst.get(i).until() > notBefore; i++) {
            permits[i] = Math.max(0, latestFirst.get(i).count() - later);
            later += permits[i];
        }
        for (int i = permits.length - 1; i >= 0; i--) {
            if (permits[i] > 0) {
                append(params, latestFirst.get(i).until() - params.period, permits[i]);
            }
        }
    }

    @Override
    public synchronized long take(RateParameters params, int cost, long maxWait) {
        if (retired) {
            return RETIRED;
        }
        long now = params.now();
        long at = Math.max(now, notBefore);
        long excess = total + cost - params.count;
        for (int i = 0; excess > 0; i++) {
            excess -= costs[index(i)];
            at = Math.max(at, times[index(i)] + params.period);
        }
        if (at - now > maxWait) {
            return now + maxWait - at;
        }
        drop(params, at);
        append(params, at, cost);
        notBefore = at;
        return at;
    }

    private void drop(RateParameters params, long at) {
        while (size > 0 && times[head] + params.period <= at) {
            lastDropped = times[head];
            total -= costs[head];
            head = index(1);
            size--;
        }
    }

    private void append(RateParameters params, long at, int cost) {
        long slice = params.period / slices + 1;
        long last = size == 0 ? -1 : times[index(size - 1)];
        if (last != at && (size < exactEntries || last / slice != at / slice)) {
            if (size == times.length) {
                grow();
            }
            costs[index(size++)] = 0;
        }
        times[index(size - 1)] = at;
        costs[index(size - 1)] += cost;
        total += cost;
    }

    private void grow() {
        int length = Math.min(size * 2, exactEntries + slices + 2);
        long[] moreTimes = new long[length];
        int[] moreCosts = new int[length];
        for (int i = 0; i < size; i++) {
            moreTimes[i] = times[index(i)];
            moreCosts[i] = costs[index(i)];
        }
        times = moreTimes;
        costs = moreCosts;
        head = 0;
    }

    private int index(int offset) {
        return (head + offset) % times.length;
    }

    @Override
    public synchronized void refund(RateParameters params, int cost, long at) {
        int entry = size;
        while (entry > 0 && times[index(entry - 1)] >= at) {
            entry--;
        }
        if (at > lastDropped && entry < size) {
            costs[index(entry)] -= cost;
            total -= cost;
            size -= entry == size - 1 && costs[index(entry)] == 0 ? 1 : 0;
        }
    }

    @Override
    public synchronized double used(RateParameters params, long now) {
        drop(params, now);
        return (double) total;
    }

    @Override
    public synchronized long restoredIn(RateParameters params, long now) {
        return size == 0 ? 0 : Math.max(0, times[index(size - 1)] + params.period - now);
    }

    @Override
    public synchronized void retire(RateParameters params, Consumer<Step> summary) {
        long slice = params.period / SUMMARY_SLICES + 1;
        int permits = 0;
        for (int i = size - 1; i >= 0; ) {
            long latest = times[index(i)];
            int later = permits;
            while (i >= 0 && times[index(i)] / slice == latest / slice) {
                permits += costs[index(i--)];
            }
            if (permits > later) {
                summary.accept(new Step(latest + params.period, permits));
            }
        }
        // A waiting call that gave up has left no entry, but no call may proceed before its time.
        if (notBefore > params.now()) {
            summary.accept(new Step(notBefore + params.period, 0));
        }
        retired = true;
    }
}
