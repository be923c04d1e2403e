package dev.resilience.load;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What became of a run's visits. */
public final class Results {
    /** A visit that is sent this many seconds after its intended start was delayed by the generator. */
    private static final double LAG = 0.05;

    final List<Visits> visits;
    private long sent;
    private long lagging;
    private double worstLag;

    Results(List<Visits> visits) {
        this.visits = visits;
    }

    void sent(double lag) {
        sent++;
        lagging += lag > LAG ? 1 : 0;
        worstLag = Math.max(worstLag, lag);
    }

    /** The visits that were meant to start from one second of the run until another, and that have ended. */
    public Slice between(double from, double to) {
        return new Slice(visits, from, to);
    }

    public Slice all() {
        return between(0, Double.POSITIVE_INFINITY);
    }

    /** Returns a warning if the generator was a bottleneck itself: it left a visit unsent, or over 1% were 50 ms behind. */
    public Optional<String> shortfall() {
        int unsent = all().count(Outcome.UNSENT);
        if (unsent == 0 && lagging <= sent / 100) {
            return Optional.empty();
        }
        return Optional.of(String.format(
                Locale.ROOT,
                "The load generator could not keep up, so these figures are not the server's alone: of %,d visits, %,d"
                        + " began over 50 ms behind time (at worst %.0f ms) and %,d found no free connection.",
                sent,
                lagging,
                worstLag * 1000,
                unsent));
    }
}
