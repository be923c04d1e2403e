package dev.resilience.load;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Arrival rates, one phase after another. It lasts at most 10 minutes and expects at most a million arrivals. */
public record Schedule(List<Phase> phases) {
    /** Arrivals are Poisson, unless the phase is {@code exact}: then their times are random, but not their number. */
    public record Phase(double perSecond, double seconds, boolean exact) {
        public Phase {
            if (!(perSecond >= 0 && seconds >= 0)) {
                throw new IllegalArgumentException(
                        "A rate and its length must not be negative: " + perSecond + "/s for " + seconds + " s");
            }
        }
    }

    public Schedule {
        phases = List.copyOf(phases);
        double seconds = phases.stream().mapToDouble(Phase::seconds).sum();
        double arrivals = phases.stream()
                .mapToDouble(phase -> phase.perSecond * phase.seconds)
                .sum();
        if (!(seconds <= 600 && arrivals <= 1_000_000)) {
            throw new IllegalArgumentException("A schedule is limited to 600 s and 1,000,000 arrivals, but this has "
                    + seconds + " s and " + Math.round(arrivals));
        }
    }

    public static Schedule of(double perSecond, double seconds) {
        return new Schedule(List.of(new Phase(perSecond, seconds, false)));
    }

    public Schedule then(double perSecond, double seconds) {
        return then(new Phase(perSecond, seconds, false));
    }

    /** Adds exactly this number of arrivals, at random times within these seconds. */
    public Schedule thenBurst(int arrivals, double seconds) {
        if (!(seconds > 0)) {
            throw new IllegalArgumentException("A burst must last longer than 0 s, but has " + seconds);
        }
        return then(new Phase(arrivals / seconds, seconds, true));
    }

    private Schedule then(Phase phase) {
        return new Schedule(Stream.concat(phases.stream(), Stream.of(phase)).toList());
    }

    /** The times of the arrivals, in seconds from the start. */
    double[] arrivals(SplittableRandom random) {
        DoubleStream.Builder times = DoubleStream.builder();
        double start = 0;
        for (Phase phase : phases) {
            double end = start + phase.seconds;
            if (phase.exact) {
                random.doubles(Math.round(phase.perSecond * phase.seconds), start, end)
                        .sorted()
                        .forEachOrdered(times);
            } else {
                for (double at = start; (at += random.nextExponential() / phase.perSecond) < end; ) {
                    times.add(at);
                }
            }
            start = end;
        }
        return times.build().toArray();
    }
}
