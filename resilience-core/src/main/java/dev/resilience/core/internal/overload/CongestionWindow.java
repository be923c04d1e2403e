package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Outcome;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The adaptive concurrency limit of one flow. It is {@linkplain OpenWindow open} until the flow meets a queue, and then
 * {@linkplain CongestedWindow congested}. This class collects the measurements for both states. A <em>round</em> is a
 * batch of calls that lasts about one latency. A <em>run</em> is several late calls in a row.
 *
 * <p>Times are in nanoseconds. Calls are recorded without a lock, and one thread at a time changes the window, so a
 * race loses only a sample.
 */
final class CongestionWindow {
    /**
     * The length of a run. With any distribution, it is unlikely that so many calls in a row take over twice their
     * mean.
     */
    static final int RUN_CALLS = 8;

    /** A run of this length is enough if its calls are about as late as those of a higher priority. */
    private static final int SHARED_RUN_CALLS = 3;

    /**
     * P1 waits for the queue of lower priorities to drain only while its delay exceeds its target by less than this.
     */
    private static final double P1_GRACE_NANOS = 250e6;

    /** Until a call of P2 or P3 has ended, its window has this size, and doubles with time. */
    static final int FIRST_SIZE = 16;

    /** A flow with less delay than this is not the cause of a higher priority's delay. */
    private static final double MIN_SHARED_DELAY_NANOS = 50e6;

    final Flow flow;
    final DelayBoard board;
    final Baseline baseline = new Baseline();
    final StallDetector stalls;
    volatile double size = FIRST_SIZE;

    /** When a call last found the window full. */
    volatile long demandAt;

    private final OpenWindow open;
    private volatile @Nullable CongestedWindow congested;
    private final AtomicBoolean updating = new AtomicBoolean();

    // The current round.
    private final AtomicLong totals = new AtomicLong();
    private volatile long roundStart;
    private volatile int roundCalls = 1;
    private volatile double roundNanos;
    private volatile double lateAfter = Double.POSITIVE_INFINITY;
    private volatile boolean sawFailure;
    private volatile boolean fillsThreads;
    private double quickest;

    // The current run of late calls.
    private int runCalls;
    private long runStart;
    private double runSum;
    private double runLeast;

    CongestionWindow(Flow flow, DelayBoard board, long now) {
        this.flow = flow;
        this.board = board;
        open = new OpenWindow(this, now);
        stalls = new StallDetector(now);
        roundStart = now;
        demandAt = now;
    }

    /** Whether the window limits calls because of congestion or a stall, and not only because it has not grown yet. */
    boolean isHoldingBack(long now) {
        return congested != null || isStalled(now);
    }

    boolean isStalled(long now) {
        int working = flow.running();
        return congested == null
                ? stalls.isStall(working, baseline.get(), now)
                : stalls.isLongStall(roundNanos, now) && working >= flow.limit();
    }

    /** A window smaller than 1 admits one call at a time, and pauses after each. */
    long pauseAfter(long latency) {
        double now = size;
        return now >= 1 ? 0 : (long) Math.min(flow.standingNanos(), latency * (1 / now - 1));
    }

    /** The flow is filling the server's threads, so a suspect baseline should be tested. */
    void suspectQueue() {
        fillsThreads = true;
    }

    /** A call has found the window full, or still waits for it. */
    void noteDemand(long now) {
        if (congested != null && now - demandAt > 2 * flow.standingNanos()) {
            update(() -> reopen(now)); // The flow has been idle, so no round could end its congestion.
        }
        stalls.noteFull(flow.inside(), now);
        demandAt = now;
    }

    /** Runs periodically while calls wait, so that the window can grow even if no call ends. */
    void tick(long now) {
        noteDemand(now);
        update(() -> {
            if (isStalled(now)) {
                size = stalls.allowsProbe(now) ? Math.max(size, flow.inside()) + 1 : size;
            } else if (congested == null) {
                open.tick(now);
            }
        });
    }

    /**
     * Records a call that has ended. It ignores a quick failure, which says nothing about a queue. It also ignores a
     * slow failure of P0, whose calls must still reach their breaker and fallback.
     */
    void record(Rank rank, long start, double latency, Outcome outcome, boolean blocked, long now) {
        boolean late = latency > lateAfter;
        CongestedWindow phase = congested;
        if (outcome == Outcome.SUCCESS || outcome == Outcome.BUSINESS) {
            stalls.noteAnswer(blocked && rank.mayStall() && baseline.isTrusted(), now);
            if (!baseline.isTrusted()) {
                open.coldStart.noteAnswer(start, latency);
            }
            if (phase == null && flow.waiting() > 0) {
                update(() -> open.onAnswer(rank, start, latency, now));
            }
        } else if (outcome == Outcome.FAILURE && late && rank.priority != Priority.P0) {
            sawFailure = true;
        } else {
            return;
        }
        if (latency < quickest) {
            quickest = latency;
        }
        if (late) {
            extendRun(rank, latency, now);
        } else if (runCalls != 0) {
            runCalls = 0;
        }
        phase = congested;
        if (phase == null || phase.counts(start)) {
            int calls = Round.callsIn(totals.addAndGet(Round.pack(latency, late)));
            if (calls >= roundCalls && (now - roundStart >= roundNanos || calls >= Round.MAX_CALLS)) {
                update(() -> endRound(rank, now));
            }
        }
    }

    private void update(Runnable change) {
        if (updating.compareAndSet(false, true)) {
            try {
                change.run();
            } finally {
                updating.set(false);
            }
            flow.setLimit((int) Math.max(1, Math.min(Integer.MAX_VALUE, Math.round(size))));
        }
    }

    private void extendRun(Rank rank, double latency, long now) {
        runStart = runCalls == 0 ? now : runStart;
        runLeast = runCalls == 0 ? latency : Math.min(runLeast, latency);
        runSum = runCalls == 0 ? latency : runSum + latency;
        if (++runCalls >= RUN_CALLS) {
            runCalls = 0;
            update(() -> endRun(rank, runLeast, runSum / RUN_CALLS, now));
        } else if (runCalls >= SHARED_RUN_CALLS && congested == null && sharesQueue(rank, latency, now)) {
            update(() -> congest(rank, latency, now));
        }
    }

    /** Whether a higher priority is badly delayed, and the current run by about as much. */
    private boolean sharesQueue(Rank rank, double latency, long now) {
        double above = board.delayAbove(rank, now);
        return above > Rank.P1.target(baseline.get())
                && baseline.isTrusted()
                && now - runStart > StallDetector.MIN_NANOS // After a pause of the JVM, late calls all end at once.
                && runLeast - baseline.get() > above / 2
                && latency > usualBound(rank)
                && !waitsForLowerRanks(rank, latency, now);
    }

    private void endRun(Rank rank, double least, double mean, long now) {
        if (congested == null) {
            baseline.dropUntrustedRise(); // Latency has not stayed at the level to which it rose.
        }
        if (least > usualBound(Rank.P2)) {
            // The notice lasts until the next run is due, even if calls end rarely.
            double lasts = Math.max(SheddingGate.STANDING_NANOS, Math.max(mean, 2.0 * (now - runStart)));
            board.postDelay(rank, mean - baseline.get(), now + (long) lasts);
        }
        if (congested == null && open.showsQueue(rank, least, mean, sawFailure, now)) {
            congest(rank, mean, now);
        }
    }

    private void endRound(Rank rank, long now) {
        Round round = Round.of(totals.getAndSet(0), quickest, sawFailure, roundStart);
        if (round.calls() == 0) {
            return;
        }
        if (flow.waiting() > 0 && board.delayAbove(rank, now) > 0) {
            baseline.returnToCalm(); // What seemed to be slower work may be the queue that now delays others.
        }
        boolean delaysOthers = !rank.isImportant()
                && round.latency() > baseline.get() + target(rank, now)
                && board.delayAbove(rank, now) > 0;
        boolean crowded = delaysOthers && flow.inside() > 2 * RUN_CALLS;
        CongestedWindow phase = congested;
        if (phase != null) {
            if (!phase.follow(rank, round, round.mostlyLate() || delaysOthers, now)) {
                reopen(now);
            }
        } else if (baseline.isMeasured()
                && !rank.isImportant()
                && (crowded || (fillsThreads && baseline.isSuspect()))) {
            congest(rank, round.latency(), now);
            return;
        } else {
            open.learn(rank, round, now);
        }
        beginRound(rank, round.latency(), now);
    }

    private void beginRound(Rank rank, double lastLatency, long now) {
        CongestedWindow phase = congested;
        sawFailure = false;
        fillsThreads = false;
        quickest = Double.POSITIVE_INFINITY;
        roundStart = now;
        roundNanos = Math.max(lastLatency, Rank.NOISE_NANOS);
        roundCalls = phase == null ? RUN_CALLS : phase.roundCalls();
        lateAfter = phase == null
                ? open.lateAfter(rank)
                : Math.min(baseline.get() + rank.target(baseline.get()), usualBound(Rank.P2));
    }

    private void congest(Rank rank, double latency, long now) {
        demandAt = now;
        totals.set(0);
        congested = new CongestedWindow(this, rank, latency, open.usualRate(), now);
        beginRound(rank, latency, now);
    }

    private void reopen(long now) {
        congested = null;
        open.reopen(now);
        stalls.noteAnswer(stalls.mayStall(), now);
    }

    /** The highest latency that random variation explains. P3's own target is too tight for this, so it uses P2's. */
    double usualBound(Rank rank) {
        return baseline.get() + rank.orHigher(Rank.P2).target(baseline.get());
    }

    /**
     * The target delay. It is lowered while a higher priority is delayed, because this flow can be the cause even if
     * its own delay is small beside its baseline.
     */
    double target(Rank rank, long now) {
        double above = rank.isImportant() ? 0 : board.delayAbove(rank, now);
        double own = rank.target(baseline.get());
        double least = MIN_SHARED_DELAY_NANOS * own / Rank.P2.target(baseline.get());
        return above > 0 ? Math.min(own, Math.max(above / 2, least)) : own;
    }

    /**
     * Whether P0 or P1 should keep its window while a queue of lower priorities drains. If that queue is very long,
     * every window must shrink.
     */
    boolean waitsForLowerRanks(Rank rank, double latency, long now) {
        double most = usualBound(rank) + (rank == Rank.P1 ? P1_GRACE_NANOS : usualBound(rank));
        return rank.isImportant() && latency < most && board.isDrainingBelow(rank, now);
    }
}
