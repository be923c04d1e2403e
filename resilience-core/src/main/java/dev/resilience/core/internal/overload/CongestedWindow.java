package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;

/**
 * The state of a window whose flow has met a queue. After each round, its size follows the ratio of target to latency.
 * If a much smaller window does not lower the latency, the work itself has become slower. That latency is then the new
 * baseline, and the window opens again.
 */
final class CongestedWindow {
    /**
     * Under 1, a window admits one call and then pauses. At this size it still has enough calls to see the delay end.
     */
    private static final double MIN_SIZE = 0.1;

    /** One round shrinks it by at most this factor. Two such rounds should be enough to end the flow's own queue. */
    private static final double MAX_SHRINK = 4;

    /** A queue drains only with the capacity that higher priorities leave, so it takes several times its length. */
    private static final int DRAINING_LATENCIES = 6;

    /** If this many rounds in a row are over the target and latency does not fall, the cause is not random. */
    private static final int FLAT_ROUNDS = 3;

    private final CongestionWindow window;
    private final Baseline baseline;
    private final DelayBoard board;
    private final double usualRate;
    private final long since;
    private volatile long shrunkAt;

    // The rounds in a row that were over the target, and the latency and size of the first.
    private int overRounds;
    private double overLatency;
    private double overSize;

    CongestedWindow(CongestionWindow window, Rank rank, double latency, double usualRate, long now) {
        this.window = window;
        this.usualRate = usualRate;
        baseline = window.baseline;
        board = window.board;
        since = now;
        shrunkAt = now - (long) (2 * latency);
        window.size = Math.min(window.size, Math.max(1, window.flow.inside()));
        baseline.dropUntrustedRise();
        if (!baseline.isTrusted() && window.size > 2 * CongestionWindow.FIRST_SIZE) {
            baseline.lowerTo(baseline.get() / ColdStartDetector.OVERESTIMATE); // It was only ever measured under load.
        }
        shrink(rank, latency, false, now);
    }

    /** Whether a call belongs in the round. One that began before the last large cut does not show its effect. */
    boolean counts(long start) {
        return start - shrunkAt >= 0;
    }

    int roundCalls() {
        return (int) Math.max(2, Math.min(2 * CongestionWindow.RUN_CALLS, (overRounds > 0 ? 1 : 2) * window.size));
    }

    /** Returns whether the window is still congested. */
    boolean follow(Rank rank, Round round, boolean late, long now) {
        double room = 1 - (round.latency() - baseline.get()) / window.target(rank, now);
        if (room < 0 && late) {
            return window.waitsForLowerRanks(rank, round.latency(), now)
                    || shrink(rank, round.latency(), round.sawFailure(), now);
        }
        overRounds = 0;
        baseline.lowerTo(round.latency());
        boolean waiters = window.flow.waiting() > 0;
        if (!waiters && window.demandAt - round.start() < 0) {
            return now - window.demandAt <= SheddingGate.STANDING_NANOS;
        }
        // It grows by up to half, and less the nearer it is to its target.
        double step = Math.min(1, Math.abs(room));
        window.size = Math.max(window.size * (1 + step * step / 2), room > 0.5 ? 1 : 0);
        board.postLimited(rank, now + Math.max(SheddingGate.STANDING_NANOS, FLAT_ROUNDS * (now - round.start())));
        if (baseline.isSuspect() && hasLasted(now) && waiters) {
            baseline.lowerTo(baseline.get() / 2); // This repeats until the latency stops falling too.
        }
        return true;
    }

    private boolean hasLasted(long now) {
        return now - since > SheddingGate.STANDING_NANOS;
    }

    /** Shrinks the window. Returns false instead, once it is clear that a smaller window does not help. */
    private boolean shrink(Rank rank, double latency, boolean sawFailure, long now) {
        double aim = baseline.get() + window.target(rank, now);
        if (overRounds == 0 || latency < overLatency / 2) {
            overRounds = 0;
            overLatency = latency;
            overSize = window.size;
            if (latency > 2 * aim) {
                board.postDraining(rank, now + (long) (DRAINING_LATENCIES * latency));
            }
        }
        boolean lasting = ++overRounds > FLAT_ROUNDS;
        boolean delayAbove = board.delayAbove(rank, now) > 0;
        boolean othersAreQueueing =
                board.isLimitedAtOrAbove(rank, now) || (!rank.isImportant() && board.delayAbove(Rank.NONE, now) > 0);
        double least = leastSize(rank, othersAreQueueing || delayAbove, now);
        boolean small = window.size <= Math.max(Math.max(1, least), overSize / MAX_SHRINK / MAX_SHRINK);
        if (lasting
                && ((small && !sawFailure && !othersAreQueueing && hasLasted(now))
                        || (rank == Rank.NONE && !delayAbove))) {
            baseline.adopt(latency, true);
            return false;
        }
        // The square root damps the loop near its target. A lasting delay halves the window, to test its cause quickly.
        double ratio = Math.min(1, aim / latency);
        double factor = ratio < 0.5 ? 1 / MAX_SHRINK : lasting ? 0.5 : Math.sqrt(ratio);
        window.size = Math.max(Math.min(least, Math.max(1, window.size)), window.size * factor);
        shrunkAt = factor <= 0.5 ? now : shrunkAt;
        return true;
    }

    /**
     * At half of its usual concurrency, a flow causes no queue. It shrinks further only to make room for other flows.
     */
    private double leastSize(Rank rank, boolean othersNeedRoom, long now) {
        if (!othersNeedRoom || rank.priority == Priority.P0) {
            return baseline.isTrusted() ? Math.max(1, usualRate * baseline.get() / 2) : 1;
        }
        return hasLasted(now) && !rank.isImportant() ? MIN_SIZE : 1;
    }
}
