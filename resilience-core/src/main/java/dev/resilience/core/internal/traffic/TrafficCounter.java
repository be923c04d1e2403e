package dev.resilience.core.internal.traffic;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.Traffic;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the totals, and counts the calls of features as a policy. */
public final class TrafficCounter implements Traffic, Policy, Permit {

    private final List<Totals> lanes =
            Stream.of("P0", "P1", "P2", "P3", "none").map(Totals::new).toList();

    @Override
    public List<Lane> lanes() {
        return List.copyOf(lanes);
    }

    @Override
    public void record(@Nullable Priority priority, Result result, long nanos) {
        Totals lane = lanes.get(priority == null ? lanes.size() - 1 : priority.ordinal());
        lane.results[result.ordinal()].increment();
        // Refusals are instant, and would make an overloaded service look fast.
        if (result != Result.REFUSED) {
            lane.buckets[Totals.bucketOf(nanos)].increment();
        }
    }

    @Override
    public Policy counter() {
        return this;
    }

    /**
     * This runs just before a feature sets the priority, so a call that already has one is nested, and is not counted.
     */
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
            record(priority, result, CallState.of(call).spentNanos());
        } else {
            request.noteFeature(call.rank(priority), result);
        }
        return DONE;
    }

    /** One priority's totals. Latencies go into a log-linear histogram, which covers about 1 µs to 2 minutes. */
    private static final class Totals implements Lane {
        private static final int BUCKETS = 200;

        /** Each doubling of the latency is divided into 2 to the power of this many buckets. */
        private static final int PRECISION_BITS = 3;

        private static final int BUCKETS_PER_DOUBLING = 1 << PRECISION_BITS;
        /** A unit is 1/1024 ms, so that 1, 2, 4 ms and so on are edges of buckets. */
        private static final double UNITS_PER_MILLI = 1024;

        private static final double NANOS_PER_UNIT = 1e6 / UNITS_PER_MILLI;

        private final String name;
        private final LongAdder[] results = adders(Result.values().length);
        private final LongAdder[] buckets = adders(BUCKETS);

        private Totals(String name) {
            this.name = name;
        }

        private static LongAdder[] adders(int count) {
            return Stream.generate(LongAdder::new).limit(count).toArray(LongAdder[]::new);
        }

        private static int bucketOf(long nanos) {
            long units = Math.max(0, (long) (nanos * (1 / NANOS_PER_UNIT)));
            int shift = Math.max(0, Long.SIZE - 1 - PRECISION_BITS - Long.numberOfLeadingZeros(units));
            return Math.min(BUCKETS - 1, shift * BUCKETS_PER_DOUBLING + (int) (units >> shift));
        }

        private static double startMillis(int bucket) {
            int shift = Math.max(0, bucket / BUCKETS_PER_DOUBLING - 1);
            long units = (long) (bucket - shift * BUCKETS_PER_DOUBLING) << shift;
            return units / UNITS_PER_MILLI;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public long count(Result result) {
            return results[result.ordinal()].sum();
        }

        @Override
        public long within(double millis) {
            long sum = 0;
            for (int i = 0; i < BUCKETS && startMillis(i) < millis; i++) {
                sum += buckets[i].sum();
            }
            return sum;
        }

        @Override
        public long[] latencies() {
            return Stream.of(buckets).mapToLong(LongAdder::sum).toArray();
        }

        @Override
        public @Nullable Double percentileMillis(long[] earlier, long[] later, int percent) {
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
