package dev.resilience.core.overload;

import java.util.List;

/** What the service as a whole gets done, and how much longer than usual it takes. Times are in seconds. */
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
    /** Whether most of the recent answers were late. */
    boolean late;
    /** The answers of the latest tick. */
    long answers;
    /** The baseline of a typical call. */
    double typical;

    private double recentAnswers;
    private double recentLate;
    private double recentCounted;
    private double recentActual;
    private double recentBaseline;
    private double typicalCount;
    private double typicalLogs;

    /** Takes in what the routes have collected. While {@code held}, we keep throughput down ourselves. */
    void update(List<Route> routes, double elapsed, boolean pressed, boolean held) {
        answers = routes.stream().mapToLong(route -> route.answered.count()).sum();
        // Remember about 20 answers, or a tenth of a second if that holds more.
        double gain = Math.min(1, Math.max(Math.min(elapsed / 0.1, answers / 20.0), elapsed / 2));
        typicalCount *= 1 - gain / 8;
        typicalLogs *= 1 - gain / 8;
        recentAnswers = recentAnswers * (1 - gain) + answers;
        recentLate *= 1 - gain;
        recentCounted *= 1 - gain;
        recentActual *= 1 - gain;
        recentBaseline *= 1 - gain;
        double work = 0;
        for (Route route : routes) {
            double counted = route.weight * route.answered.count();
            typicalCount += counted;
            typicalLogs += counted == 0 ? 0 : counted * Math.log(route.baseline);
            recentLate += route.late;
            recentCounted += counted;
            recentActual += route.weight * route.answered.seconds();
            recentBaseline += counted * route.baseline;
            work += route.weight * route.work;
        }
        typical = typicalCount < 0.01 ? 0 : Math.exp(typicalLogs / typicalCount);
        if (elapsed >= IDLE) {
            recentAnswers = recentLate = 0;
        }
        late = recentAnswers >= 4 && recentLate > recentAnswers / 2;
        delay = recentCounted < 0.01 ? 0 : (recentActual - recentBaseline) / recentCounted;
        slowdown = recentCounted < 0.01 ? 1 : recentActual / recentBaseline;

        // Less work done means less capacity only if work was waiting.
        boolean telling = (pressed && slowdown > 1.1) || (work / elapsed > useful && (pressed || answers >= 20));
        double follow =
                telling ? Math.min(elapsed, 0.1) / Math.max(0.3, Math.min(1.5, 20 / rate)) : Math.min(1, elapsed / 2);
        for (Route route : routes) {
            double step = route.weight == 0 ? Math.min(1, elapsed / 0.3) : held ? 0 : follow;
            route.useful += step * (route.work / elapsed - route.useful);
        }
    }

    /** Sets each route's weight, and adds up the routes. A slow route's many calls in flight must not drown the rest. */
    void weigh(List<Route> routes) {
        useful = 0;
        rate = 0;
        for (Route route : routes) {
            double share = route.counted() ? Math.min(1, Math.max(0.15, 2 * typical) / route.baseline) : 0;
            double weight = share * share;
            route.weight = weight;
            if (weight > 0) {
                useful += weight * route.useful;
                rate += weight * route.useful / route.baseline;
            }
        }
    }

    /** The load that chance and bursts can add to the useful load, without making a queue that is long in time. */
    double headroom() {
        return Math.min(Math.max(10, 0.3 * rate), useful + 4 * Math.sqrt(useful) + Route.NOISE / 2 * rate + 24);
    }

    /** Whether there is enough traffic to say that a burst is beyond it, before any answer is late. */
    boolean established() {
        return rate >= 5 && useful + 0.01 * rate >= 0.5;
    }
}
