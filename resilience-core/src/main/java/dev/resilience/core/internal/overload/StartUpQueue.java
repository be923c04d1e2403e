package dev.resilience.core.internal.overload;

/**
 * Tells whether a flow met a queue with its very first calls, so that its baseline is far too high. Slow work and a queue both
 * give long latencies. But calls that queue end in the order in which they began, and those that began later take longer.
 */
final class StartUpQueue {
    /** Calls whose starts differ by less than this share of their latency began together, and have no order. */
    private static final double TOGETHER = 0.1;

    /** The first latency is taken to be this many times the true baseline. Later rounds correct the guess. */
    static final int OVERSTATES = 4;

    /** The first calls to end are the earliest and quickest, so a shorter run of them is often in order by chance. */
    private static final int PROOF = 2 * CongestionWindow.RUN_CALLS;

    private boolean begun;
    private boolean found;
    private long firstStart;
    private long newestStart;
    private boolean overtaken;
    private int inOrder;

    void noteAnswer(long start, double latency) {
        firstStart = begun ? firstStart : start;
        newestStart = begun && newestStart - start > 0 ? newestStart : start;
        begun = true;
        inOrder = newestStart - start > TOGETHER * latency ? 0 : Math.min(inOrder + 1, PROOF);
        overtaken |= inOrder == 0;
    }

    boolean endsInOrder() {
        return !overtaken || inOrder >= CongestionWindow.RUN_CALLS;
    }

    /** True once at most: if later calls take longer than the first, or as long as a higher priority is delayed. */
    boolean isFound(double latency, boolean hasRisen, double delayAbove) {
        boolean shows =
                (hasRisen && newestStart - firstStart > TOGETHER * latency) || (delayAbove > 0 && latency > delayAbove);
        boolean news = !found && shows && inOrder == PROOF;
        found |= news;
        return news;
    }
}
