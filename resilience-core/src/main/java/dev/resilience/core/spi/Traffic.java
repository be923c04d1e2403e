package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Running totals of work by priority, in fixed memory. A request is one piece of work, whatever it calls. Outside a
 * request, each outermost call of a feature is one.
 */
public interface Traffic {
    /** What became of the work itself, before any fallback. From best to worst. */
    enum Result {
        SERVED,
        REFUSED,
        FAILED
    }

    /** One priority's totals. */
    interface Lane {
        String name();

        long count(Result result);

        /** How many took less than this, which is exact for a power of two and for infinity. */
        long within(double millis);

        /** A reading of the latency histogram, for {@link #percentileMillis}. */
        long[] latencies();

        /** Of the work between two readings, to within 7% or 1 µs. It is null if there was none. */
        @Nullable
        Double percentileMillis(long[] earlier, long[] later, int percent);
    }

    /** P0 to P3, then the requests that have no priority. */
    List<Lane> lanes();

    void record(@Nullable Priority priority, Result result, long nanos);

    /** The policy that counts a feature's calls. It belongs just outside the policy that sets their priority. */
    Policy counter();
}
