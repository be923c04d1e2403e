package dev.resilience.core.internal.overload;

import dev.resilience.core.internal.overload.Tally.Sum;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What is known about one kind of work: a feature or an HTTP route. Calls touch the atomic and volatile fields; the
 * rest belong to the thread that runs the tick. Times are in seconds.
 */
final class Route {
    /** A delay this short is the scheduler's noise, whatever the baseline. */
    static final double NOISE = 0.001;

    private static final double LONG_CALL = 2;
    private static final int BATCH = 16;

    final String name;
    final AtomicInteger inFlight = new AtomicInteger();
    final Bursts.Bunch bunch = new Bursts.Bunch();
    /** What one call in flight adds to the load. Zero while the route is set apart. */
    volatile double weight;
    /** Up to this many calls in flight, a calm service does not look any further. */
    volatile int usual = 2;
    /** The most calls in flight. It limits only a route that has stopped answering. */
    volatile int stalledCap = Integer.MAX_VALUE;
    /** When a stalled route may next try a call beyond its cap. */
    volatile long nextTrial;
    /** The pause between trials. It grows, since a trial may never give its thread back. */
    volatile long trialPauseNanos;
    /** Whether the stalled route has had a call refused. */
    volatile boolean heldBack;

    volatile Calibration.@Nullable Sample sample;

    /** The mean latency with no queue; zero until the first answer. */
    double baseline;
    /** Calls in flight that the completed work accounts for, at baseline latency. */
    double useful;
    /** The answers of the latest tick, and how many of them were late. */
    Sum answered = Tally.NOTHING;

    int late;
    /** The baseline time of all that ended in the latest tick. */
    double work;

    /** Quiet latencies that seem longer than the baseline, and are too few so far to prove it. */
    Sum suspected = Tally.NOTHING;

    private final Opening opening = new Opening();
    private final Tally answers = new Tally();
    private final Tally failures = new Tally();
    private final AtomicInteger lateAnswers = new AtomicInteger();
    private volatile long lateNanos = Long.MAX_VALUE;
    private Sum batch = Tally.NOTHING;
    private Sum previous = Tally.NOTHING;
    /** The variance of the latency over its squared mean, and at least 1. */
    private double scatter = 1;

    /** The mean latency of the last few dozen answers, queue and all. */
    private double level;
    /** The time that calls were in flight during the batch. Unlike its answers, this shows slow calls before they end. */
    private double batchInFlight;

    private double batchAge;
    private double samples;
    private double busy;
    private double recentAnswers;
    private double recentLate;
    private double recentSeconds;
    private double silentFor;
    private double unexplainedFor;
    private double probation = 1;
    private boolean proven;
    private int quickerBatches;
    private int stuck;

    Route(String name) {
        this.name = name;
    }

    void record(boolean answer, long nanos) {
        (answer ? answers : failures).add(nanos);
        if (answer) {
            opening.record(nanos);
            if (nanos > lateNanos) {
                lateAnswers.incrementAndGet();
            }
        }
    }

    /** Whether the route's calls in flight are a sign of load, rather than of long polls or a hung dependency. */
    boolean counted() {
        return probation <= 0;
    }

    /** Collects what ended since the last tick. */
    void collect(double elapsed, double lateFactor, Capacity service, double openingTrustedFor) {
        answered = answers.drain();
        late = lateAnswers.getAndSet(0);
        if (answered.count() > 0) {
            double mean = answered.mean();
            if (opening.overtaken(openingTrustedFor)) {
                baseline = Math.max(baseline, recentMean());
                samples = Math.min(samples, BATCH);
                late = 0;
                probation = 1;
                proven = false;
            } else if (!proven
                    && service.late
                    && service.slowdown > 2
                    && mean < 3 * service.slowdown * service.ordinary()) {
                // It was first seen in the service's queue, which is no part of its baseline.
                baseline = Math.min(baseline == 0 ? mean : baseline, mean / service.slowdown);
                probation = 0;
            } else if (baseline == 0) {
                baseline = mean;
                samples = answered.count();
            } else if (!counted() && mean > Math.max(LONG_CALL, 10 * baseline)) {
                // No queue explains this. A new route is of the slow kind; a proven one still hangs.
                baseline = proven ? baseline : mean;
                answered = Tally.NOTHING;
                late = 0;
            }
            level += Math.min(1, answered.count() / 40.0) * (mean - level);
            suspected = level > 1.3 * baseline ? suspected : Tally.NOTHING;
            lateNanos = (long) ((lateFactor * baseline + NOISE) * 1e9);
        }
        Sum failed = failures.drain();
        work = answered.count() * baseline + Math.min(failed.seconds(), failed.count() * baseline);
        busy += Math.min(1, elapsed / 0.25) * (answered.seconds() / elapsed - busy);
        double kept = answered.count() == 0 ? 1 : Math.exp(-Math.max(elapsed, answered.count() / 8.0));
        recentAnswers = recentAnswers * kept + answered.count();
        recentLate = recentLate * kept + late;
        recentSeconds = recentSeconds * kept + answered.seconds();
        if (baseline > 0) {
            opening.update(elapsed, answered.count(), baseline, recentMean());
        }
    }

    private double recentMean() {
        return recentSeconds / recentAnswers;
    }

    /** How long a call takes these days, at least the baseline. */
    double latency() {
        return Math.max(baseline, level);
    }

    /** Decides whether the route counts towards the load, and whether it has stalled. */
    void judge(double elapsed, boolean serviceLate, int spare, long now) {
        int calls = inFlight.get();
        double expected = Math.max(busy, useful);
        double patience = Math.max(0.4, 6 * baseline);
        silentFor = answered.count() > 0 || (calls == 0 && silentFor < patience) ? 0 : silentFor + elapsed;
        boolean unexplained = calls > 1.5 * expected + 3 * Math.sqrt(expected) + 2;
        unexplainedFor = unexplained ? unexplainedFor + elapsed : 0;
        boolean answersLate = recentAnswers >= 3 && recentLate > recentAnswers / 2;
        if (answersLate && late > 0 && (proven || serviceLate)) {
            probation = 0;
        } else if (Math.max(silentFor, unexplainedFor) > patience && !(serviceLate && counted())) {
            probation = proven ? 10 : 1;
        } else if (samples >= 8 && !unexplained) {
            probation -= elapsed;
        }
        proven |= counted();
        usual = (int) (1.5 * useful) + 2;
        // Calls that hung before the last answer may never end, and must not hold back a route that works again.
        stuck = answered.count() > 0 ? Math.max(0, calls - usual) : Math.min(stuck, calls);
        if (proven && !counted() && silentFor > patience / 2) {
            nextTrial = stalled() ? nextTrial : now + 1_000_000_000;
            trialPauseNanos = (long) (Math.max(1, Math.min(silentFor / 2, 60)) * 1e9);
            stalledCap = stuck + usual + spare;
        } else {
            stalledCap = Integer.MAX_VALUE;
            heldBack = false;
        }
    }

    /** Whether the baseline rests on too few answers to have met the slow ones. */
    boolean young() {
        return samples < 200;
    }

    boolean stalled() {
        return stalledCap < Integer.MAX_VALUE;
    }

    /** Follows the latency of a calm service: down quickly, as a JVM warms, and up too slowly to follow a queue. */
    void learn(double elapsed, boolean calm) {
        if (calm && answered.count() > 0 && previous.count() > 0) {
            // Neighbouring ticks differ by chance alone, even while the baseline is wrong.
            double change = (answered.mean() - previous.mean()) / latency();
            double seen = change * change / (1.0 / answered.count() + 1.0 / previous.count());
            scatter = Math.max(1, Math.min(50, scatter + 0.02 * (Math.min(seen, 20 * scatter) - scatter)));
        }
        previous = answered.count() > 0 ? answered : previous;
        batch = calm ? batch.plus(answered) : Tally.NOTHING;
        batchInFlight = calm ? batchInFlight + Math.max(0, inFlight.get() - 1) * Math.min(elapsed, 0.1) : 0;
        batchAge += elapsed;
        if (batch.count() == 0 || batchAge < (worth(batch) < BATCH ? 2 : 0.25)) {
            return;
        }
        double mean = proven && !young() ? Math.min(batch.mean(), 2 * baseline) : batch.mean();
        // Most batches of a long-tailed route lack its slow answers, and must not pull the baseline down.
        mean = Math.max(mean, Math.min(batchInFlight / batch.count(), (proven ? 2 : 1) * baseline));
        boolean quicker = mean < 0.7 * baseline && Calibration.beyondChance(mean / baseline, worth(batch));
        quickerBatches = quicker ? quickerBatches + 1 : 0;
        double trust = Math.min(1, worth(batch) / BATCH);
        samples += batch.count();
        double gain =
                Math.max(Math.min(0.5, batch.count() / samples), trust * (quickerBatches > 1 || !proven ? 0.5 : 0.02));
        rebase(baseline + gain * (mean - baseline));
        batch = Tally.NOTHING;
        batchInFlight = batchAge = 0;
    }

    /** Takes the latency of calls that met no queue, and the factor by which all routes together have changed. */
    void calibrate(Sum quiet, double shared) {
        double latency = quiet.count() > 0 ? quiet.mean() : recentMean();
        double worth = worth(quiet);
        suspected = Tally.NOTHING;
        boolean borneOut = shared > 1 ? latency > Math.sqrt(shared) * baseline : worth < 12;
        rebase(borneOut ? baseline * shared : baseline);
        if (worth > 0) {
            boolean alone = Calibration.beyondChance(latency / baseline, worth);
            rebase(baseline + (latency - baseline) * (alone ? 1 : worth / (worth + 40)));
        }
    }

    /** How many samples these are worth. Where a rare cache miss makes the mean, it takes many to know it. */
    double worth(Sum latencies) {
        return latencies.count() / scatter;
    }

    private void rebase(double seconds) {
        useful *= seconds / baseline;
        baseline = seconds;
    }
}
