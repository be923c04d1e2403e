package dev.resilience.core.internal.overload;

/**
 * A window that has met no queue. It stays well above the flow's usual concurrency, and learns the baseline. While calls wait
 * for it, each call that ends on time adds one to it, as in TCP's slow start.
 *
 * <p>A queue delays every call, so its sign is a run of late calls. But slower work looks the same. So a run shows a queue
 * only if a higher priority is delayed too, if far more calls come than usual, or if latency goes on rising as more are let in.
 */
final class OpenWindow {
    /** What it admits beyond twice the usual concurrency. P0 and P1 get more, for a queue that others cause. */
    private static final int SPARE = 4;

    private static final int IMPORTANT_SPARE = 32;

    /** Slow calls would wait long for it to grow, so it has room for 30 more of them a second. */
    private static final double SPARE_PER_NANO = 30e-9;

    /** Before any call has ended, a window that calls wait for doubles in this time. */
    private static final double FIRST_DOUBLING_NANOS = 500e6;

    /** Chance seldom brings this many times the usual calls. */
    private static final int SURGE = 3;

    /** Room that a burst needed is forgotten over this time. */
    private static final double ROOM_MEMORY_NANOS = 10e9;

    /** Latency has risen if a whole run of calls is this far above the mean of the run before. */
    private static final double RISE = 1.25;

    /** Latency is level while it stays within two such rises. */
    private static final double LEVEL = RISE * RISE;

    /** A level latency is the new baseline after this many seconds, or as many latencies. */
    private static final int LEVEL_SECONDS = 3;

    /** Slow calls show their whole spread only after a while, which looks like a rise. So they need several. */
    private static final double SLOW_NANOS = 500e6;

    private static final int SLOW_RISES = 3;

    /** Calls that queue end in order, so the quickest of them takes at least this share of their mean. */
    private static final double IN_ORDER = 0.75;

    final StartUpQueue startUpQueue = new StartUpQueue();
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

    /** Begins a round. A baseline that has risen holds only for as long as latency stays level. */
    double lateAfter(Rank rank) {
        ceiling = rises > 0 ? ceiling : window.usualBound(rank);
        return baseline.isTrusted() && baseline.isDoubtful() ? LEVEL * baseline.get() : window.usualBound(Rank.P2);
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
        // A new flow may need far more, since its slow calls have yet to end. A quick call at this size shows that
        // there is room.
        if (!baseline.isTrusted() && latency < baseline.get() / 2 && start - grownAt >= 0) {
            size *= 2;
            grownAt = now;
        }
        window.size = size;
    }

    /** Calls that do not end tell nothing, and may be long polls. So it doubles, unless they may be what delays P0 or P1. */
    void tick(long now) {
        double period = baseline.isMeasured() ? Math.max(Silence.MIN_NANOS, baseline.get()) : FIRST_DOUBLING_NANOS;
        boolean silent =
                window.silence.lastsFor(baseline.isMeasured() ? Silence.unusualFor(baseline.get()) : period, now);
        if (now - grownAt >= period
                && (silent || isUnproven(0, now))
                && !(window.silence.mayStall() && delaysImportantWork(now))) {
            window.size = Math.max(window.size, 2.0 * flow.inside());
            grownAt = now;
        }
    }

    /** Whether it is of a low priority, and far more calls come than usual. Then its own load is the likely cause of a delay. */
    private boolean yieldsToSurge(Rank rank) {
        return !rank.isImportant()
                && baseline.isTrusted()
                && flow.arrivalsBeyond(SURGE * calmRate) > CongestionWindow.RUN_CALLS;
    }

    private boolean delaysImportantWork(long now) {
        return board.delayAbove(Rank.NONE, now) > 0;
    }

    /** Whether too little is known of a slow flow to hold it back: it shows no queue, and delays nothing important. */
    private boolean isUnproven(double latency, long now) {
        return !baseline.isTrusted()
                && Math.max(baseline.get(), latency) >= SLOW_NANOS
                && !startUpQueue.endsInOrder()
                && !delaysImportantWork(now);
    }

    /** Takes in a run of late calls. Work with no priority is held back only for the sake of P0 and P1. */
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
                && (baseline.isTrusted() ? round.quickest() > IN_ORDER * latency : startUpQueue.endsInOrder());
        if (inQueue
                && !baseline.isTrusted()
                && latency > SLOW_NANOS
                && startUpQueue.isFound(latency, latency > RISE * baseline.get(), board.delayAbove(rank, now))) {
            baseline.lowerTo(baseline.get() / StartUpQueue.OVERSTATES);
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
        // Work that takes no time at all, as under a test's clock, is never held.
        window.size = elapsed + latency == 0
                ? Integer.MAX_VALUE
                : Math.max(kept, yields ? Math.min(window.size, usualSize) : usualSize);
    }

    /** A higher latency is the new baseline once it has stayed level, while no window can be the cause of it. */
    private void followLateRound(Round round, long now) {
        double latency = round.latency();
        boolean othersQueue = board.isDrainingBelow(Rank.P0, now) || board.isLimitedAtOrAbove(Rank.P1, now);
        if (round.sawFailure() || othersQueue || latency > LEVEL * levelLatency || LEVEL * latency < levelLatency) {
            levelSince = now;
            levelLatency = latency;
        } else if (now - levelSince > LEVEL_SECONDS * Math.max(SheddingGate.STANDING_NANOS, latency)) {
            baseline.adopt(latency, false);
            rises = 0;
        }
    }
}
