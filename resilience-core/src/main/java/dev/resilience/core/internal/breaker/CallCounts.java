package dev.resilience.core.internal.breaker;

import dev.resilience.core.TimeSource;

/**
 * Counts calls, failures and slow calls over a window, in a ring of slots. In a count window each slot is one call. In
 * a time window each is a twentieth of the time, so a call is forgotten up to that much early.
 */
final class CallCounts {
    private static final int TIME_SLOTS = 20;

    /** Bounds the work of carrying the rates over to a time window. */
    private static final int MAX_CARRIED_CALLS = 1000;

    record Totals(long calls, long failed, long slow) {}

    private final WindowSize window;
    private final TimeSource time;
    private final int[] calls;
    private final int[] failed;
    private final int[] slow;
    private Totals totals = new Totals(0, 0, 0);
    private long position;

    /** A count window that is full of fast successes is not changed by one more, so that call can skip the lock. */
    private volatile boolean fullOfSuccesses;

    CallCounts(WindowSize window, TimeSource time) {
        this.window = window;
        this.time = time;
        int slots = window.calls() > 0 ? window.calls() : TIME_SLOTS;
        calls = new int[slots];
        failed = new int[slots];
        slow = new int[slots];
        position = window.calls() > 0 ? 0 : tick();
    }

    WindowSize window() {
        return window;
    }

    boolean isFullOfSuccesses() {
        return fullOfSuccesses;
    }

    synchronized Totals add(boolean hasFailed, boolean wasSlow) {
        moveTo(window.calls() > 0 ? position + 1 : tick());
        int slot = Math.floorMod(position, calls.length);
        count(slot, 1, hasFailed ? 1 : 0, wasSlow ? 1 : 0);
        fullOfSuccesses = totals.calls == window.calls() && totals.failed == 0 && totals.slow == 0;
        return totals;
    }

    synchronized Totals totals() {
        moveTo(window.calls() > 0 ? position : tick());
        return totals;
    }

    /** Counts for another window size, which start with the current rates of failed and slow calls. */
    CallCounts resized(WindowSize next) {
        CallCounts counts = new CallCounts(next, time);
        Totals old = totals();
        long kept = Math.min(old.calls, next.calls() > 0 ? next.calls() : MAX_CARRIED_CALLS);
        for (long i = 0; i < kept; i++) {
            counts.add(
                    (i + 1) * old.failed / old.calls > i * old.failed / old.calls,
                    (i + 1) * old.slow / old.calls > i * old.slow / old.calls);
        }
        return counts;
    }

    private long tick() {
        return Math.floorDiv(time.nanos(), window.time().toNanos() / TIME_SLOTS);
    }

    private void moveTo(long next) {
        for (long step = Math.max(position, next - calls.length) + 1; step <= next; step++) {
            int slot = Math.floorMod(step, calls.length);
            count(slot, -calls[slot], -failed[slot], -slow[slot]);
        }
        position = Math.max(position, next);
    }

    private void count(int slot, int moreCalls, int moreFailed, int moreSlow) {
        calls[slot] += moreCalls;
        failed[slot] += moreFailed;
        slow[slot] += moreSlow;
        totals = new Totals(totals.calls + moreCalls, totals.failed + moreFailed, totals.slow + moreSlow);
    }
}
