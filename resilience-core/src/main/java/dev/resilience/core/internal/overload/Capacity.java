package dev.resilience.core.internal.overload;

import java.util.List;

/**
 * What the service as a whole gets done, and how much longer than usual it takes. An answer counts by the work in it,
 * so that a crowd of cached replies cannot hide a queue for the database. Times are in seconds.
 */
final class Capacity {
    /** What happened before a silence this long says nothing about now. */
    static final double IDLE = 1;

    /** The load that completed work accounts for. When a pool is the bottleneck, this is the pool's size. */
    double useful;
    /** The load that ends each second. */
    double rate;
    /** Recent latency as a multiple of the baseline. */
    double slowdown = 1;
    /** Recent latency beyond the baseline. */
    double delay;
    /** Whether most of the recent work was answered late. */
    boolean late;
    /** The answers of the latest tick. */
    long answers;
    /** The baseline of a typical call. */
    double typical;

    // Sums that fade. The first three take in every route, and the others only those that are counted.
    private double lateAnswers;
    private double lateWork;
    private double allWork;
    private double countedWork;
    private double countedTime;
    private double countedDelay;
    private double typicalCount;
    private double typicalLogs;

    /** Takes in what the routes have collected. While {@code held}, we keep throughput down ourselves. */
    void update(List<Route> routes, double elapsed, boolean pressed, boolean held) {
        answers = 0;
        double done = 0;
        for (Route route : routes) {
            answers += route.answered.count();
            done += route.weight * route.work / elapsed;
        }
        // Remember about 20 answers, or a tenth of a second if that holds more.
        fade(Math.min(1, Math.max(Math.min(elapsed / 0.1, answers / 20.0), elapsed / 2)));
        for (Route route : routes) {
            if (route.answered.count() > 0 && elapsed < IDLE) {
                add(route);
            }
        }
        typical = typicalCount < 1e-3 ? 0 : Math.exp(typicalLogs / typicalCount);
        late = lateAnswers >= 3 && lateWork > allWork / 2 && elapsed < IDLE;
        slowdown = countedWork < 1e-6 ? 1 : countedTime / countedWork;
        delay = countedWork < 1e-6 ? 0 : countedDelay / countedWork;

        // Less work done means less capacity only if work was waiting.
        boolean telling = (pressed && slowdown > 1.1) || (done > useful && (pressed || answers >= 20));
        double memory = Math.max(0.3, Math.min(1.5, 20 / rate));
        double follow = held ? 0 : telling ? Math.min(elapsed, 0.1) / memory : Math.min(1, elapsed / 2);
        for (Route route : routes) {
            // A slow route's many calls in flight cannot be told from the few answers of a moment.
            double step = route.counted() ? Math.min(follow, 2 * elapsed / route.baseline) : Math.min(1, elapsed / 0.3);
            route.useful += step * (route.work / elapsed - route.useful);
        }
    }

    private void fade(double share) {
        lateAnswers *= 1 - share;
        lateWork *= 1 - share;
        allWork *= 1 - share;
        countedWork *= 1 - share;
        countedTime *= 1 - share;
        countedDelay *= 1 - share;
        typicalCount *= 1 - share / 8;
        typicalLogs *= 1 - share / 8;
    }

    private void add(Route route) {
        double count = route.weight * route.answered.count();
        double each = weightOf(route) * route.baseline;
        lateAnswers += route.late;
        lateWork += each * route.late;
        allWork += each * route.answered.count();
        countedWork += count * route.baseline;
        countedTime += count * route.answered.mean();
        countedDelay += count * route.baseline * (route.answered.mean() - route.baseline);
        typicalCount += count;
        typicalLogs += count * Math.log(route.baseline);
    }

    /** The longest baseline that has full weight. A slower route's many calls in flight must not drown the rest. */
    double ordinary() {
        return Math.max(0.15, 2 * typical);
    }

    private double weightOf(Route route) {
        double share = Math.min(1, ordinary() / route.baseline);
        return share * share;
    }

    /** Sets each route's weight, and adds up the routes. */
    void weigh(List<Route> routes) {
        useful = 0;
        rate = 0;
        for (Route route : routes) {
            route.weight = route.counted() ? weightOf(route) : 0;
            if (route.counted()) {
                useful += route.weight * route.useful;
                rate += route.weight * route.useful / route.baseline;
            }
        }
    }

    /** The load that chance and bursts can add to the useful load, without making a queue that is long in time. */
    double headroom() {
        double bursts = useful + 4 * Math.sqrt(useful) + Route.NOISE / 2 * rate + 24;
        // Where calls take seconds, chance alone moves the load by more than is done in a moment.
        double chance = 0.5 * useful + 5 * Math.sqrt(useful);
        return Math.max(chance, Math.min(Math.max(10, 0.3 * rate), bursts));
    }

    /** Whether there is enough traffic to say that a burst is beyond it, before any answer is late. */
    boolean established() {
        return rate >= 5 && useful + 0.01 * rate >= 0.5;
    }
}
