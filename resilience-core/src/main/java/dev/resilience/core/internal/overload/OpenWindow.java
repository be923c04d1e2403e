package dev.resilience.core.internal.overload;

/**
 * The state of a window whose flow has met no queue. It stays well above the usual concurrency, and learns the
 * baseline. While calls wait for it, each call that ends on time adds one to its size, as in TCP's slow start.
 *
 * <p>A queue delays every call, so it shows as a run of late calls. But slower work looks the same. So a run counts as
 * a queue only if a higher priority is delayed too, if far more calls arrive than usual, or if latency keeps rising as
 * more calls are admitted.
 */
final class OpenWindow {
    /**
     * The headroom beyond twice the usual concurrency. P0 and P1 get more, to absorb a queue that other flows cause.
     */
    private static final int SPARE = 4;

    private static final int IMPORTANT_SPARE = 32;

    /** A window of slow calls grows slowly, so it has headroom for 30 more calls a second. */
    private static final double SPARE_PER_NANO = 30e-9;

    /** Before any call has ended, a window that calls wait for doubles in this time. */
    private static final double FIRST_DOUBLING_NANOS = 500e6;

    /** More than this many times the usual rate of calls is a surge. */
    private static final int SURGE = 3;

    /** The size that a burst needed decays over this time. */
    private static final double ROOM_MEMORY_NANOS = 10e9;

    /** Latency has risen if a whole run of calls is this far above the mean of the run before. */
    private static final double RISE = 1.25;

    /** Latency is level while it stays within two such rises. */
    private static final double LEVEL = RISE * RISE;

    /** A level latency is the new baseline after this many seconds, or as many latencies. */
    private static final int LEVEL_SECONDS = 3;

    /** Calls this slow need time to show their whole range of latencies, which looks like a rise. */
    private static final double SLOW_NANOS = 500e6;

    /** So for slow calls, only this many rises show a queue. */
    private static final int SLOW_RISES = 3;

    /** In a queue all calls wait about equally long, so the quickest takes at least this share of their mean. */
    private static final double IN_ORDER = 0.75;

    final ColdStartDetector coldStart = new ColdStartDetector();
    private final CongestionWindow window;
    private final Baseline baseline;
    private final DelayBoard board;
    private final Flow flow;

    /** The latency up to which it grows. */
    private double ceiling = Double.POSITIVE_INFINITY;

    private int rises;
    private double usualSize;
    private double usualRate;

    /** A moving average of the usual rate, which leaves out surges. */
    private double calmRate;

    private double levelLatency;
    private long levelSince;
    private long grownAt;

    OpenWindow(CongestionWindow window, long now) {
        this.window = window;
        baseline = window.baseline;
        board = window.board;
        flow = window.flow;
        grownAt = now;
    }

    /** In calls a nanosecond. */
    double usualRate() {
        return usualRate;
    }

    void reopen(long now) {
        rises = 0;
        window.size = Math.max(window.size, 2 * SPARE);
        grownAt = now;
    }

    /**
     * Begins a round, and returns the latency above which its calls are late. A suspect baseline has a tighter bound.
     */
    double lateAfter(Rank rank) {
        ceiling = rises > 0 ? ceiling : window.usualBound(rank);
        return baseline.isTrusted() && baseline.isSuspect() ? LEVEL * baseline.get() : window.usualBound(Rank.P2);
    }

    /** A call has been answered while others wait. */
    void onAnswer(Rank rank, long start, double latency, long now) {
        double size = window.size;
        boolean yields = yieldsToSurge(rank);
        if (latency <= (yields ? window.usualBound(rank) : ceiling) || isUnproven(latency, now)) {
            size = Math.max(size, flow.inside()) + 1;
        } else {
            size = yields
                    ? Math.max(1, Math.min(size, flow.inside()) - 1)
                    : Math.max(size - 1, Math.min(size, usualSize));
        }
        // A new flow's slow calls have not ended yet, so it may need far more. A quick call shows that there is room.
        if (!baseline.isTrusted() && latency < baseline.get() / 2 && start - grownAt >= 0) {
            size *= 2;
            grownAt = now;
        }
        window.size = size;
    }

    /**
     * Doubles the window while no calls end, because they may be long polls. It does not if they may be delaying P0 or
     * P1.
     */
    void tick(long now) {
        double period =
                baseline.isMeasured() ? Math.max(StallDetector.MIN_NANOS, baseline.get()) : FIRST_DOUBLING_NANOS;
        boolean silent =
                window.stalls.lastsFor(baseline.isMeasured() ? StallDetector.unusualFor(baseline.get()) : period, now);
        if (now - grownAt >= period
                && (silent || isUnproven(0, now))
                && !(window.stalls.mayStall() && delaysImportantWork(now))) {
            window.size = Math.max(window.size, 2.0 * flow.inside());
            grownAt = now;
        }
    }

    /** Whether the flow has a low priority and a surge of calls. Then its own load is the likely cause of a delay. */
    private boolean yieldsToSurge(Rank rank) {
        return !rank.isImportant()
                && baseline.isTrusted()
                && flow.arrivalsBeyond(SURGE * calmRate) > CongestionWindow.RUN_CALLS;
    }

    private boolean delaysImportantWork(long now) {
        return board.delayAbove(Rank.NONE, now) > 0;
    }

    /** Whether too little is known about a slow flow to limit it: it shows no queue, and delays neither P0 nor P1. */
    private boolean isUnproven(double latency, long now) {
        return !baseline.isTrusted()
                && Math.max(baseline.get(), latency) >= SLOW_NANOS
                && !coldStart.endsInOrder()
                && !delaysImportantWork(now);
    }

    /** Whether a run of late calls shows a queue. Work with no priority is limited only to protect P0 and P1. */
    boolean showsQueue(Rank rank, double least, double mean, boolean sawFailure, long now) {
        if (least <= window.usualBound(rank)) {
            return false;
        }
        boolean rising = !isUnproven(mean, now)
                && rises >= (baseline.get() >= SLOW_NANOS ? SLOW_RISES : 1)
                && least > ceiling
                && least > IN_ORDER * mean;
        boolean confirmed =
                board.delayAbove(rank, now) > 0 || (rank != Rank.NONE && (sawFailure || rising || yieldsToSurge(rank)));
        if (confirmed && !window.waitsForLowerRanks(rank, mean, now)) {
            return true;
        }
        if (least > ceiling) {
            ceiling = RISE * mean;
            rises++;
        }
        return false;
    }

    /** Updates the baseline and the size after a round. */
    void learn(Rank rank, Round round, long now) {
        boolean first = !baseline.isMeasured();
        double latency = round.latency();
        double elapsed = first ? 0 : (double) (now - round.start());
        // Twice the concurrency that the throughput needs, by Little's law, and some to spare.
        usualRate = round.calls() / Math.max(elapsed, latency + 1);
        usualSize = 2 * (first ? latency : baseline.get()) * usualRate
                + Math.max(rank.isImportant() ? IMPORTANT_SPARE : SPARE, SPARE_PER_NANO * baseline.get());
        boolean stillSpreading = baseline.isNew() || (!baseline.isTrusted() && round.quickest() <= baseline.get());
        boolean yields = yieldsToSurge(rank);
        // Calls that pile up and end in order may be in a queue already.
        boolean inQueue = !first
                && flow.inside() > CongestionWindow.FIRST_SIZE
                && (baseline.isTrusted() ? round.quickest() > IN_ORDER * latency : coldStart.endsInOrder());
        if (inQueue
                && !baseline.isTrusted()
                && latency > SLOW_NANOS
                && coldStart.isFound(latency, latency > RISE * baseline.get(), board.delayAbove(rank, now))) {
            baseline.lowerTo(baseline.get() / ColdStartDetector.OVERESTIMATE);
        } else if (!round.sawFailure() && (!round.mostlyLate() || stillSpreading)) {
            baseline.learn(
                    inQueue ? Math.min(latency, baseline.get()) : latency,
                    round.calls(),
                    elapsed,
                    flow.inside() <= usualSize);
            double weight = baseline.isTrusted() ? elapsed / (elapsed + ROOM_MEMORY_NANOS) : 0.5;
            calmRate += yields ? 0 : weight * (usualRate - calmRate);
            rises = 0;
            levelLatency = 0;
        } else {
            followLateRound(round, now);
        }
        double kept = first || window.size >= Integer.MAX_VALUE
                ? flow.inside()
                : window.size * ROOM_MEMORY_NANOS / (ROOM_MEMORY_NANOS + elapsed);
        // Work that takes no time at all, as under a test's manual clock, is never limited.
        window.size = elapsed + latency == 0
                ? Integer.MAX_VALUE
                : Math.max(kept, yields ? Math.min(window.size, usualSize) : usualSize);
    }

    /** A higher latency becomes the baseline once it has stayed level, unless another flow's queue may be the cause. */
    private void followLateRound(Round round, long now) {
        double latency = round.latency();
        boolean othersAreQueueing = board.isDrainingBelow(Rank.P0, now) || board.isLimitedAtOrAbove(Rank.P1, now);
        if (round.sawFailure()
                || othersAreQueueing
                || latency > LEVEL * levelLatency
                || LEVEL * latency < levelLatency) {
            levelSince = now;
            levelLatency = latency;
        } else if (now - levelSince > LEVEL_SECONDS * Math.max(SheddingGate.STANDING_NANOS, latency)) {
            baseline.adopt(latency, false);
            rises = 0;
        }
    }
}
