package dev.resilience.core.internal.overload;

import java.util.Arrays;

/** Turns the measurements into the load and the backlog at which each priority is refused. Times are in seconds. */
final class Caps {
    private static final double NONE = Double.POSITIVE_INFINITY;
    private static final int NO_PRIORITY = 4;
    // By priority: the backlog that starts its shedding, for how long that must last, and the backlog then allowed.
    private static final double[] BACKLOG_ALARM = {0.4, 0.3, 0.1, 0.1};
    private static final double[] BACKLOG_PATIENCE = {2, 0.5, 0.1, 0.1};
    private static final double[] BACKLOG_CAP = {0.3, 0.1, 0.02, 0.01};

    /** What calls read. The arrays are indexed by priority and never change. */
    static final class Table {
        final double[] load = {NONE, NONE, NONE, NONE};
        final double[] backlog = {NONE, NONE, NONE, NONE};
    }

    /** The latest backlog that was long enough to start shedding. */
    double alarming;

    private final boolean[] byLoad = new boolean[4];
    private final boolean[] byBacklog = new boolean[4];
    private final double[] backlogFor = new double[4];
    private final long[] refused = new long[4];
    private long answers;
    private boolean flooded;
    /** The lowest load since P2 became the filler: what is left of the queue that its flood made. */
    private double inherited = NONE;

    private double periodAge;
    private double crowdedFor;
    private double growingFor;
    private double loadBefore;
    private double backlogBefore;
    /** The priority that gets what capacity is left over: P2, P3 or none. */
    private int filler = NO_PRIORITY;

    /** Whether the load is beyond what a burst explains. */
    static boolean crowded(Capacity capacity, double load) {
        return load > capacity.useful + capacity.headroom();
    }

    boolean backlogged() {
        return byBacklog[3] || byBacklog[2] || byBacklog[1] || byBacklog[0];
    }

    /** Whether a queue is on its way to costing P1. */
    boolean queueLasts() {
        return crowdedFor > 0.25 || byLoad[1] || backlogged();
    }

    /** The queue of this moment is not of P1's making. */
    void excuseQueue() {
        inherited = NONE;
    }

    /** Takes in one tick. While {@code warming}, a cold JVM is given time to catch up. */
    void update(
            Capacity capacity,
            Calibration calibration,
            double load,
            double backlog,
            long[] refusals,
            double elapsed,
            boolean warming) {
        // P1 and P0 wait for proof that no pause and no slower dependency can give: a queue that lasts, or grows.
        crowdedFor = crowded(capacity, load) && capacity.late ? crowdedFor + elapsed : 0;
        byLoad[1] |= crowdedFor > 0.75;
        if (capacity.slowdown < 7 || capacity.delay < 0.3 || !crowded(capacity, load)) {
            growingFor = 0;
        } else if ((growingFor += elapsed) > 0.4) {
            // Once every thread is taken, the queue can grow only in front of them.
            byLoad[0] |= byLoad[1] && (load > 1.05 * loadBefore || backlog > backlogBefore + 0.15);
            growingFor = 0;
        }
        if (growingFor == 0) {
            loadBefore = load;
            backlogBefore = backlog;
        }
        double allowance = warming ? 0.7 : Math.min(0.4, 3 * capacity.typical);
        for (int p = 0; p < 4; p++) {
            backlogFor[p] = backlog > BACKLOG_ALARM[p] + allowance ? backlogFor[p] + elapsed : 0;
            byBacklog[p] |= backlogFor[p] > BACKLOG_PATIENCE[p];
            refused[p] += refusals[p];
        }
        alarming = backlogFor[3] > 0 ? backlog : alarming;
        byLoad[0] |= byBacklog[0] && byLoad[1];
        // A flood that is plain in one tick does not wait for the review, since the queue stands until it is named.
        if (filler != 2 && refusals[2] > capacity.headroom() + 2 * capacity.answers) {
            filler = 2;
        }
        inherited = filler == 2 ? Math.min(inherited, load) : NONE;
        answers += capacity.answers;
        periodAge += elapsed;
        if (calibration.raised) {
            filler = NO_PRIORITY;
            Arrays.fill(refused, 0);
        }
        if (periodAge >= (answers < 20 ? 1 : 0.15)) {
            review(capacity, load);
        }
    }

    /** Keeps each cap for as long as it refuses a fair share of the calls. */
    private void review(Capacity capacity, double load) {
        long many = answers / (capacity.slowdown > 1.1 ? 8 : 2);
        int flooding = refused[2] > many ? 2 : refused[3] > many ? 3 : NO_PRIORITY;
        boolean queueing = capacity.slowdown > 1.3 && load > capacity.useful + capacity.headroom() / 3;
        flooded = filler == 2 && refused[2] > answers / 2;
        if (flooding > filler || queueing) {
            filler = flooding;
        }
        for (int p = 0; p < 4; p++) {
            byLoad[p] &= refused[p] > 0 || crowdedFor > 0;
            // The backlog allowed to P2 and P3 is so short that a calm service would go on meeting it now and then.
            byBacklog[p] &= refused[p] > answers / (p < 2 ? 8 : 2) || backlogFor[p] > 0;
        }
        Arrays.fill(refused, 0);
        answers = 0;
        periodAge = 0;
    }

    Table table(Capacity capacity, Calibration calibration, boolean refusing, boolean warming, double[] sinceRefusal) {
        Table table = new Table();
        double[] load = table.load;
        double useful = capacity.useful;
        double headroom = capacity.headroom();
        // In a flood a free place is taken at once, so the bottleneck needs no queue to stay busy.
        double full = (flooded ? 1.05 : 1.15) * useful + 0.5;
        load[0] = byLoad[0] ? useful + 0.6 * headroom : NONE;
        // In a flood of P2, a queue this long is P1's doing, unless a short pause or the flood's start left it.
        double own = Math.max(useful + Math.max(0.45 * headroom, 0.07 * capacity.rate), inherited + 0.1 * headroom);
        load[1] = byLoad[1] ? useful + 0.45 * headroom : flooded ? own : NONE;
        if (refusing || capacity.late || capacity.established()) {
            // Once a queue is plain, bursts get less benefit of the doubt, and P3 must stop well before P2 does.
            boolean queueing = refusing && capacity.slowdown > 1.5;
            double burst = warming && !refusing ? 2 * headroom : headroom;
            load[2] = filler == 2 ? full : useful + (queueing ? 0.8 : 1.15) * burst;
            load[3] = filler == 2 ? 0.5 * useful : filler == 3 ? full : useful + (queueing ? 0.3 : 0.9) * burst;
        }
        for (int p = 0; p < 4; p++) {
            if (sinceRefusal[p] < 1 && (p >= 2 || calibration.widened)) {
                load[p] = Math.min(load[p], calibration.cap);
            }
            table.backlog[p] = byBacklog[p] ? BACKLOG_CAP[p] : NONE;
            if (p > 0) {
                load[p] = Math.min(load[p], load[p - 1]);
                table.backlog[p] = Math.min(table.backlog[p], table.backlog[p - 1] / 2);
            }
        }
        return table;
    }
}
