package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Running totals of work by priority, in fixed memory. A request is one piece of work, whatever it calls. Outside a
 * request, each outermost call of a feature is one. Thread-safe.
 */
public interface Traffic {
    /** The result of the work itself, before any fallback. The constants go from best to worst. */
    enum Result {
        /** The work succeeded, or ended with a business error. */
        SERVED,
        /** A guard refused the work. */
        REFUSED,
        /** The work failed. */
        FAILED
    }

    /** One priority's totals. */
    interface Lane {
        /** The name of the priority. */
        String name();

        /** How many pieces of work have had this result. */
        long count(Result result);

        /** How many pieces of work took less than this time. It is exact for a power of two and for infinity. */
        long within(double millis);

        /** A reading of the latency histogram, for {@link #percentileMillis}. */
        long[] latencies();

        /** A latency percentile of the work between two readings, accurate to 7% or 1 µs. Null if there was no work. */
        @Nullable
        Double percentileMillis(long[] earlier, long[] later, int percent);
    }

    /** P0 to P3, then the requests that have no priority. */
    List<Lane> lanes();

    /** Counts one piece of work and its duration. */
    void record(@Nullable Priority priority, Result result, long nanos);

    /** The policy that counts a feature's calls. It belongs just outside the policy that sets their priority. */
    Policy counter();
}
