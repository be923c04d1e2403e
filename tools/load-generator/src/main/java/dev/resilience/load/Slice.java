package dev.resilience.load;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Some of a run's visits. A share or a percentile of no visits is NaN. */
public final class Slice {
    private final List<Visits> flows;
    private final double from;
    private final double to;

    Slice(List<Visits> flows, double from, double to) {
        this.flows = flows;
        this.from = from;
        this.to = to;
    }

    /** Only the flows that have one of these as their group or name. */
    public Slice of(String... names) {
        List<String> wanted = List.of(names);
        return new Slice(
                flows.stream()
                        .filter(each -> wanted.contains(each.flow.group()) || wanted.contains(each.flow.name()))
                        .toList(),
                from,
                to);
    }

    public Slice between(double from, double to) {
        return new Slice(flows, Math.max(from, this.from), Math.min(to, this.to));
    }

    public Map<Outcome, Integer> counts() {
        int[] counts = new int[Outcome.values().length];
        for (Visits each : flows) {
            for (int visit = each.firstFrom(from), end = each.firstFrom(to); visit < end; visit++) {
                Outcome outcome = each.outcomes[visit];
                if (outcome != null) {
                    counts[outcome.ordinal()]++;
                }
            }
        }
        Map<Outcome, Integer> named = new TreeMap<>();
        Arrays.stream(Outcome.values()).forEach(outcome -> named.put(outcome, counts[outcome.ordinal()]));
        return named;
    }

    public int count() {
        return count(Outcome.values());
    }

    public int count(Outcome... outcomes) {
        return Arrays.stream(outcomes).mapToInt(counts()::get).sum();
    }

    public double percent(Outcome... outcomes) {
        return 100.0 * count(outcomes) / count();
    }

    /** The percentage that got a 2xx reply in time. */
    public double answered() {
        return percent(Outcome.SERVED, Outcome.DEGRADED);
    }

    /** A percentile of the latency, from the intended start, of the visits with these outcomes. */
    public double millis(double percentile, Outcome... outcomes) {
        double[] sorted = flows.stream()
                .flatMapToDouble(each -> ended(each, outcomes).mapToDouble(visit -> each.latencies[visit]))
                .sorted()
                .toArray();
        return sorted.length == 0
                ? Double.NaN
                : 1000 * sorted[Math.max(0, (int) Math.ceil(percentile / 100 * sorted.length) - 1)];
    }

    /** How many visits had each feature named in a {@code Degraded} header. */
    public Map<String, Integer> degraded() {
        Map<String, Integer> counts = new TreeMap<>();
        for (Visits each : flows) {
            ended(each, Outcome.DEGRADED)
                    .mapToObj(visit -> each.degraded[visit])
                    .flatMap(header -> Arrays.stream(header.split(",")))
                    .forEach(name -> counts.merge(name.strip(), 1, Integer::sum));
        }
        return counts;
    }

    private IntStream ended(Visits each, Outcome... outcomes) {
        Set<Outcome> wanted = EnumSet.copyOf(List.of(outcomes));
        return IntStream.range(each.firstFrom(from), each.firstFrom(to))
                .filter(visit -> wanted.contains(each.outcomes[visit]));
    }
}
