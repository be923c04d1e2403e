package dev.resilience.core.internal.overload;

import dev.resilience.core.internal.overload.Tally.Sum;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The experiment that tells a queue from slower work: hold the load below the useful load for a moment, and take the
 * latency of the calls admitted then as the baseline. Times are in seconds.
 */
final class Calibration {
    private static final double EVERY = 8;
    /** A route of more than this weight is waited for. Any other is read whenever its calls have ended. */
    private static final double MAJOR = 0.5;

    /** The latencies of one route's calls in one experiment. They are read when the slowest has ended. */
    static final class Sample {
        private final AtomicInteger open = new AtomicInteger();
        private final Tally answers = new Tally();

        void finish(boolean answered, long nanos) {
            if (answered) {
                answers.add(nanos);
            }
            open.decrementAndGet();
        }
    }

    /** The cap on whatever is being shed; infinite between experiments. */
    double cap = Double.POSITIVE_INFINITY;
    /** Whether the latest tick found that some work had become slower by itself. */
    boolean raised;
    /** Whether capping P2 and P3 did not bring the load down, so that P1 and P0 are capped if they are being shed. */
    boolean widened;

    /** Whether the calls of an experiment have yet to end. */
    private boolean waiting;

    private final AtomicInteger taken = new AtomicInteger();
    private volatile double quietBelow;
    private double due;
    /** The time since the experiment began, or since it ended. */
    private double age;

    private double sampling;
    private double depth = 0.75;
    private double usefulBefore;
    private double spanAge;
    private double spanAnswers;
    private double spanSum;
    private double level;
    private int levelSpans;
    private double lowest;
    private double highest;

    boolean running() {
        return cap < Double.POSITIVE_INFINITY;
    }

    /** Whether throughput may be low only because of an experiment, or of a baseline that one is about to mend. */
    boolean undecided() {
        return running() || waiting;
    }

    boolean sampling() {
        return quietBelow > 0;
    }

    /** The sample that a call admitted at this load belongs to, if any. */
    @Nullable
    Sample enrol(Route route, double load) {
        Sample sample = load < quietBelow ? route.sample : null;
        if (sample != null) {
            sample.open.incrementAndGet();
            taken.incrementAndGet();
        }
        return sample;
    }

    void update(List<Route> routes, Capacity capacity, double load, double elapsed, boolean pressed, boolean backlog) {
        raised = false;
        if (running()) {
            proceed(routes, load, elapsed, backlog);
            if (!pressed) {
                stop();
                due = 0;
            }
            return;
        }
        age += elapsed;
        waiting = routes.stream().anyMatch(this::awaited);
        if (!waiting) {
            read(routes);
        }
        // A baseline that is too low shrinks the useful load, and with it the caps, step by step.
        boolean doubtful = capacity.useful < 0.75 * usefulBefore;
        usefulBefore = pressed ? usefulBefore : 0;
        // An experiment takes as long as a few calls do, so a slow service repeats it less often.
        double pace = waiting ? 0 : (doubtful ? 6 : 1) / (usefulBefore > 0 ? Math.max(1, capacity.typical) : 1);
        due = pressed ? due - elapsed * pace : Math.max(1, due - elapsed);
        if (due <= 0 && !waiting) {
            routes.forEach(route -> route.sample = route.baseline > 0 ? new Sample() : null);
            usefulBefore = capacity.useful;
            age = sampling = spanAge = spanAnswers = spanSum = level = 0;
            taken.set(0);
            cap = Math.max(0.5, depth * capacity.useful);
            quietBelow = cap;
            depth = 0.75;
        }
    }

    private boolean awaited(Route route) {
        Sample sample = route.sample;
        return sample != null
                && sample.open.get() > 0
                && route.weight > MAJOR
                && age < Math.max(1, 3 * route.latency());
    }

    private void proceed(List<Route> routes, double load, double elapsed, boolean backlog) {
        age += elapsed;
        sampling += taken.get() > 0 ? elapsed : 0;
        if (taken.get() >= (sampling > 1.5 ? 8 : sampling > 0.25 ? 40 : 300)) {
            stop();
            return;
        }
        widened |= age > 1.5 && (taken.get() == 0 || age > 5);
        // Work that cannot be shed keeps the load up. If it were queueing, its latency would not stand still.
        lowest = Math.min(lowest, load);
        highest = Math.max(highest, load);
        spanAge += elapsed;
        for (Route route : routes) {
            if (route.weight > 0) {
                spanAnswers += route.weight * route.answered.count();
                spanSum += route.weight * route.answered.seconds() / route.baseline;
            }
        }
        if (spanAge >= (spanAnswers < 100 ? 1.5 : 0.8) && spanAnswers >= 5) {
            double slowdown = spanSum / spanAnswers;
            boolean still = Math.abs(slowdown - level) < 0.1 * level && !backlog;
            // A few answers stand still by chance, so they count only if the load has moved meanwhile.
            if (still && ++levelSpans >= 3 && (spanAnswers >= 50 || highest > 3 * lowest)) {
                quietBelow = Double.POSITIVE_INFINITY;
            } else if (!still) {
                level = slowdown;
                levelSpans = 0;
                lowest = highest = load;
            }
            spanAge = spanAnswers = spanSum = 0;
        }
    }

    private void stop() {
        cap = Double.POSITIVE_INFINITY;
        quietBelow = 0;
        widened = false;
        age = 0;
        due = Math.max(EVERY, 10 * Math.min(sampling, 3));
    }

    private void read(List<Route> routes) {
        Map<Route, Sum> results = new HashMap<>();
        double count = 0;
        double actual = 0;
        double expected = 0;
        for (Route route : routes) {
            Sample sample = route.sample;
            if (sample != null && (sample.open.get() == 0 || route.weight > MAJOR)) {
                route.sample = null;
                // Calls that have not ended are the slowest, and leaving them out would keep the baseline too low.
                Sum unfinished = new Sum(0, sample.open.get() * Math.min(age, 3 * route.latency()));
                Sum quiet = sample.answers.drain().plus(unfinished).plus(route.suspected);
                results.put(route, quiet);
                count += route.weight * route.worth(quiet);
                actual += route.weight * quiet.seconds();
                expected += route.weight * quiet.count() * route.baseline;
            }
        }
        // Most routes have too few samples to stand alone, and those that were shed have none. So pool them first.
        double shared = beyondChance(actual / expected, count) ? actual / expected : 1;
        if (shared == 1 && count < 24 && actual > 1.3 * expected) {
            results.forEach((route, quiet) -> route.suspected = quiet);
            due = Math.min(due, 1);
            return;
        }
        results.forEach((route, quiet) -> route.calibrate(quiet, shared));
        raised = shared > 1.5;
        if (raised || shared < 1) {
            // Look again soon: baselines that held a queue may now hold a shorter one.
            due = Math.min(due, raised ? 1 : 0.2);
            depth = shared < 0.7 ? 0.5 : depth;
        }
    }

    /** Whether the mean of so many latencies differs from what was expected by more than chance would make it. */
    static boolean beyondChance(double ratio, double count) {
        return count >= (ratio > 1 ? 3 : 12) && Math.abs(Math.log(ratio)) > 0.1 + 2.2 / Math.sqrt(count);
    }
}
