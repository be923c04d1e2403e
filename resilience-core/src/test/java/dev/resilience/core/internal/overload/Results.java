package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What became of one kind of request or call. Each query is for those that began between two times, in seconds. */
final class Results {
    /** One request. Until it ends, it has no outcome. */
    static final class Entry {
        double start;
        double latency = Double.POSITIVE_INFINITY;
        Outcome outcome;
    }

    private final List<Entry> entries = new ArrayList<>();

    /** How long a client waits. Its work goes on after it has hung up. */
    double patience = 1;

    Entry begin(double start) {
        Entry entry = new Entry();
        entry.start = start;
        entries.add(entry);
        return entry;
    }

    private Stream<Entry> between(double from, double to) {
        return entries.stream().filter(entry -> entry.start >= from && entry.start < to);
    }

    long inTime(double from, double to) {
        return between(from, to)
                .filter(entry -> entry.outcome == Outcome.SUCCESS && entry.latency <= patience)
                .count();
    }

    long shed(double from, double to) {
        return between(from, to)
                .filter(entry -> entry.outcome == Outcome.REFUSED)
                .count();
    }

    /** The percentage that was answered in time. */
    double success(double from, double to) {
        return 100.0 * inTime(from, to) / between(from, to).count();
    }

    double p99(double from, double to) {
        return p99Of(between(from, to).filter(entry -> entry.outcome != Outcome.REFUSED));
    }

    double p99OfRefusals(double from, double to) {
        return p99Of(between(from, to).filter(entry -> entry.outcome == Outcome.REFUSED));
    }

    private static double p99Of(Stream<Entry> some) {
        double[] sorted = some.mapToDouble(entry -> entry.latency).sorted().toArray();
        return sorted.length == 0 ? Double.POSITIVE_INFINITY : sorted[(int) (0.99 * sorted.length)];
    }
}
