package dev.resilience.load;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Every visit of one flow, in arrays that are allocated beforehand, so that a run causes no long garbage collection. */
final class Visits {
    final Flow flow;
    /** The intended starts, in seconds from the start of the run. */
    final double[] starts;
    /** Null until the visit has ended. */
    final @Nullable Outcome[] outcomes;

    final float[] latencies;
    final String[] degraded;

    Visits(Flow flow, double[] starts) {
        this.flow = flow;
        this.starts = starts;
        outcomes = new Outcome[starts.length];
        latencies = new float[starts.length];
        degraded = new String[starts.length];
        Arrays.fill(degraded, "");
    }

    void end(int visit, Outcome outcome, double now) {
        latencies[visit] = (float) (now - starts[visit]);
        outcomes[visit] = outcome;
    }

    /** The first visit that starts at this time or later. */
    int firstFrom(double seconds) {
        int found = Arrays.binarySearch(starts, seconds);
        return found < 0 ? -found - 1 : found;
    }
}
