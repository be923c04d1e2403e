package dev.resilience.core.internal.overload;

/**
 * Detects that a flow's first calls met a queue, so that its baseline is far too high. Slow work and a queue both give
 * long latencies. But queued calls end in the order in which they began, and later ones take longer.
 */
final class ColdStartDetector {
    /** Calls whose starts differ by less than this share of their latency began together, and have no order. */
    private static final double TOGETHER = 0.1;

    /** The first latency is assumed to be this many times the true baseline. Later rounds correct this guess. */
    static final int OVERESTIMATE = 4;

    /**
     * How many calls must end in order. The first to end are the earliest and quickest, so a shorter run proves little.
     */
    private static final int CONCLUSIVE_RUN = 2 * CongestionWindow.RUN_CALLS;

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
        inOrder = newestStart - start > TOGETHER * latency ? 0 : Math.min(inOrder + 1, CONCLUSIVE_RUN);
        overtaken |= inOrder == 0;
    }

    boolean endsInOrder() {
        return !overtaken || inOrder >= CongestionWindow.RUN_CALLS;
    }

    /**
     * Returns true at most once: when later calls take longer than the first, or longer than a higher priority's delay.
     */
    boolean isFound(double latency, boolean hasRisen, double delayAbove) {
        boolean shows =
                (hasRisen && newestStart - firstStart > TOGETHER * latency) || (delayAbove > 0 && latency > delayAbove);
        boolean firstTime = !found && shows && inOrder == CONCLUSIVE_RUN;
        found |= firstTime;
        return firstTime;
    }
}
