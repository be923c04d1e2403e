package dev.resilience.core.ratelimit;

/**
 * A log of grants, which never allows more than the count in any window.
 *
 * <p>The log is bounded. It is exact while it is short. Once it is long, a grant joins the last entry if both fall in
 * the same slice of the period, and the entry takes the later time. Permits then come back up to one slice late, and
 * never early. A key's log has at most 64 + 34 entries of 12 bytes; the one log of a limit with no key, 4096 + 1026.
 */
final class SlidingWindow implements Bucket {
    private final int exact;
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

    SlidingWindow(Rule rule, boolean keyed, int used) {
        exact = keyed ? 64 : 4096;
        slices = keyed ? 32 : 1024;
        if (used > 0) {
            append(rule, rule.now(), used);
        }
    }

    @Override
    public synchronized long take(Rule rule, int cost, long maxWait) {
        if (retired) {
            return RETIRED;
        }
        long now = rule.now();
        long at = Math.max(now, notBefore);
        long excess = total + cost - rule.count;
        for (int i = 0; excess > 0; i++) {
            excess -= costs[index(i)];
            at = Math.max(at, times[index(i)] + rule.period);
        }
        if (at - now > maxWait) {
            return now + maxWait - at;
        }
        drop(rule, at);
        append(rule, at, cost);
        notBefore = at;
        return at;
    }

    private void drop(Rule rule, long at) {
        while (size > 0 && times[head] + rule.period <= at) {
            lastDropped = times[head];
            total -= costs[head];
            head = index(1);
            size--;
        }
    }

    private void append(Rule rule, long at, int cost) {
        long slice = rule.period / slices + 1;
        long last = size == 0 ? -1 : times[index(size - 1)];
        if (last != at && (size < exact || last / slice != at / slice)) {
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
        int length = Math.min(size * 2, exact + slices + 2);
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
    public synchronized void refund(Rule rule, int cost, long at) {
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
    public synchronized double used(Rule rule) {
        drop(rule, rule.now());
        return (double) total;
    }

    @Override
    public synchronized long restoredIn(Rule rule) {
        return size == 0 ? 0 : Math.max(0, times[index(size - 1)] + rule.period - rule.now());
    }

    @Override
    public synchronized boolean retire(Rule rule) {
        retired = used(rule) == 0 && notBefore <= rule.now();
        return retired;
    }
}
