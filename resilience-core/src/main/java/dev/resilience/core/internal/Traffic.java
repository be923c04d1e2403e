package dev.resilience.core.internal;

import dev.resilience.core.Priority;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Running totals of work by priority, in fixed memory. A request is one piece of work, whatever it calls. Outside a
 * request, each outermost call of a feature is one.
 */
public final class Traffic implements Policy, Permit {
    /** What became of the work itself, before any fallback. From best to worst. */
    public enum Result {
        SERVED,
        REFUSED,
        FAILED
    }

    private final List<Lane> lanes =
            Stream.of("P0", "P1", "P2", "P3", "none").map(Lane::new).toList();

    /** P0 to P3, then the requests that have no priority. */
    public List<Lane> lanes() {
        return lanes;
    }

    public void record(@Nullable Priority priority, Result result, long nanos) {
        Lane lane = lanes.get(priority == null ? lanes.size() - 1 : priority.ordinal());
        lane.results[result.ordinal()].increment();
        // Refusals are instant, and would make an overloaded service look fast.
        if (result != Result.REFUSED) {
            lane.buckets[Lane.bucketOf(nanos)].increment();
        }
    }

    /** It stands just outside a feature's gate, where only a call inside other work has a priority yet. */
    @Override
    public Decision acquire(Call call) {
        return call.priority() == null ? this : PASS;
    }

    @Override
    public Decision release(Call call) {
        Priority priority = call.priority();
        if (priority == null || call.outcome() == Outcome.CANCELLED) {
            return DONE;
        }
        Result result = switch (call.outcome()) {
            case SUCCESS, BUSINESS -> Result.SERVED;
            case REFUSED -> Result.REFUSED;
            default -> Result.FAILED;
        };
        Request request = call.request();
        if (request == null) {
            record(priority, result, call.spentNanos());
        } else {
            request.note(call.rank(priority), result);
        }
        return DONE;
    }

    /** One priority's totals. Latencies fall in 8 buckets to each doubling, from about 1 µs to 2 minutes. */
    public static final class Lane {
        private static final int BUCKETS = 200;
        /** A unit is 1/1024 ms, so that 1, 2, 4 ms and so on are edges of buckets. */
        private static final double NANOS_PER_UNIT = 1e6 / 1024;

        private final String name;
        private final LongAdder[] results = adders(Result.values().length);
        private final LongAdder[] buckets = adders(BUCKETS);

        private Lane(String name) {
            this.name = name;
        }

        private static LongAdder[] adders(int count) {
            return Stream.generate(LongAdder::new).limit(count).toArray(LongAdder[]::new);
        }

        private static int bucketOf(long nanos) {
            long units = Math.max(0, (long) (nanos * (1 / NANOS_PER_UNIT)));
            int shift = Math.max(0, 60 - Long.numberOfLeadingZeros(units));
            return Math.min(BUCKETS - 1, shift * 8 + (int) (units >> shift));
        }

        private static double startMillis(int bucket) {
            return (bucket < 8 ? bucket : (8L + bucket % 8) << (bucket / 8 - 1)) / 1024.0;
        }

        public String name() {
            return name;
        }

        public long count(Result result) {
            return results[result.ordinal()].sum();
        }

        /** How many took less than this, which is exact for a power of two and for infinity. */
        public long within(double millis) {
            long sum = 0;
            for (int i = 0; i < BUCKETS && startMillis(i) < millis; i++) {
                sum += buckets[i].sum();
            }
            return sum;
        }

        /** A reading for {@link #percentileMillis}. */
        public long[] latencies() {
            return Stream.of(buckets).mapToLong(LongAdder::sum).toArray();
        }

        /** Of the work between two readings, to within 7% or 1 µs. It is null if there was none. */
        public static @Nullable Double percentileMillis(long[] earlier, long[] later, int percent) {
            long total = 0;
            for (int i = 0; i < BUCKETS; i++) {
                total += later[i] - earlier[i];
            }
            long seen = 0;
            for (int i = 0; i < BUCKETS && total > 0; i++) {
                seen += later[i] - earlier[i];
                if (seen * 100 >= total * percent) {
                    return (startMillis(i) + startMillis(i + 1)) / 2;
                }
            }
            return null;
        }
    }
}
