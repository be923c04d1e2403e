package dev.resilience.web;

import dev.resilience.core.TimeSource;
import dev.resilience.internal.support.CallerNames;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The addresses, users and tenants with the most requests, and with the most refusals, in the last 30 to 60 seconds.
 * Inject it as a bean. It is thread-safe, and its memory use is fixed.
 *
 * <p>Each list has 512 counters for each kind of caller and each half minute. With more callers than that, a count is
 * too low by at most about 0.2% of the traffic, if callers hash evenly. Names are cut to 256 characters. Requests to
 * the actuator count only if they are refused.
 */
public final class LoudestCallers {
    private static final long HALF_WINDOW_NANOS = 30_000_000_000L;
    private static final List<String> KINDS = List.of("ip", "user", "tenant");

    /**
     * One caller's count.
     *
     * @param caller in the form that an access list takes, such as {@code tenant:acme}
     * @param count never too high. It can be too low when there are more callers than counters
     */
    public record Count(String caller, long count) {}

    /**
     * Two unmodifiable lists, each with the highest count first. Addresses, users and tenants are ranked together.
     *
     * @param byRequests the callers that sent the most requests
     * @param byRefusals the callers that were refused most often
     */
    public record Top(List<Count> byRequests, List<Count> byRefusals) {}

    private record HalfWindow(long number, List<Counters> requests, List<Counters> refusals) {
        HalfWindow(long number) {
            this(number, newCounters(), newCounters());
        }

        private static List<Counters> newCounters() {
            return Stream.generate(Counters::new).limit(KINDS.size()).toList();
        }
    }

    private record RecentCounts(HalfWindow earlier, HalfWindow current) {}

    private final TimeSource time;
    private final AtomicReference<RecentCounts> window =
            new AtomicReference<>(new RecentCounts(new HalfWindow(Long.MIN_VALUE), new HalfWindow(Long.MIN_VALUE)));

    /** Not for applications: the starter declares the bean, and counts requests in it. */
    public LoudestCallers(TimeSource time) {
        this.time = time;
    }

    private RecentCounts window() {
        long number = Math.floorDiv(time.nanos(), HALF_WINDOW_NANOS);
        RecentCounts known = Objects.requireNonNull(window.get());
        if (known.current.number >= number) {
            return known;
        }
        window.compareAndSet(
                known,
                new RecentCounts(
                        known.current.number == number - 1 ? known.current : new HalfWindow(number - 1),
                        new HalfWindow(number)));
        return Objects.requireNonNull(window.get());
    }

    /** Not for applications: counts a request, or its refusal, for the address, user and tenant that are not null. */
    public void count(boolean refusal, @Nullable String ip, @Nullable String user, @Nullable String tenant) {
        HalfWindow half = window().current;
        List<Counters> counters = refusal ? half.refusals : half.requests;
        counters.get(0).add(CallerNames.bounded(ip));
        counters.get(1).add(CallerNames.bounded(user));
        counters.get(2).add(CallerNames.bounded(tenant));
    }

    /**
     * Returns the current top callers.
     *
     * @param limit the maximum length of each list
     * @throws IllegalArgumentException if the limit is negative
     */
    public Top top(int limit) {
        RecentCounts now = window();
        return new Top(top(now, HalfWindow::requests, limit), top(now, HalfWindow::refusals, limit));
    }

    private static List<Count> top(RecentCounts window, Function<HalfWindow, List<Counters>> which, int limit) {
        Map<String, Long> sums = new TreeMap<>();
        for (HalfWindow half : List.of(window.earlier, window.current)) {
            for (int kind = 0; kind < KINDS.size(); kind++) {
                which.apply(half).get(kind).addTo(sums, KINDS.get(kind) + ":");
            }
        }
        return sums.entrySet().stream()
                .map(each -> new Count(each.getKey(), each.getValue()))
                .sorted(Comparator.comparingLong(Count::count).reversed())
                .limit(limit)
                .toList();
    }

    /**
     * The Misra-Gries summary of frequent items, in 64 groups of 8 counters. A caller that finds its group full
     * decrements every counter there. So occasional callers cancel each other out, and a caller with more than a ninth
     * of the group's traffic keeps its counter.
     */
    private static final class Counters {
        private static final int GROUP_BITS = 6;
        private static final int GROUPS = 1 << GROUP_BITS;
        private static final int GROUP_SIZE = 8;

        /** The multiplier of Fibonacci hashing, which spreads similar keys over the groups. */
        private static final int GOLDEN_RATIO = 0x9E3779B9;

        private final @Nullable String[] keys = new String[GROUPS * GROUP_SIZE];
        private final long[][] counts = new long[GROUPS][GROUP_SIZE];

        void add(@Nullable String key) {
            if (key == null) {
                return;
            }
            int group = (key.hashCode() * GOLDEN_RATIO) >>> (Integer.SIZE - GROUP_BITS);
            long[] own = counts[group];
            synchronized (own) {
                int free = -1;
                for (int i = 0; i < GROUP_SIZE; i++) {
                    if (own[i] == 0) {
                        free = i;
                    } else if (key.equals(keys[group * GROUP_SIZE + i])) {
                        own[i]++;
                        return;
                    }
                }
                if (free < 0) {
                    Arrays.setAll(own, i -> own[i] - 1);
                } else {
                    keys[group * GROUP_SIZE + free] = key;
                    own[free] = 1;
                }
            }
        }

        void addTo(Map<String, Long> sums, String prefix) {
            for (int i = 0; i < keys.length; i++) {
                long[] own = counts[i / GROUP_SIZE];
                synchronized (own) {
                    if (own[i % GROUP_SIZE] > 0) {
                        sums.merge(prefix + keys[i], own[i % GROUP_SIZE], Long::sum);
                    }
                }
            }
        }
    }
}
