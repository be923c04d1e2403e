package dev.resilience.web;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Keys;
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

/** The addresses, users and tenants that sent the most, and were refused the most, in the last 30 to 60 seconds. */
public final class LoudestCallers {
    private static final long HALF_WINDOW_NANOS = 30_000_000_000L;
    private static final List<String> KINDS = List.of("ip", "user", "tenant");

    /**
     * One caller's count.
     *
     * @param caller as an access list takes it, such as {@code tenant:acme}
     * @param count never too high, and too low only among more callers than there are counters
     */
    public record Count(String caller, long count) {}

    /** Each list is loudest first, with addresses, users and tenants together. */
    public record Top(List<Count> byRequests, List<Count> byRefusals) {}

    private record Half(long number, List<Counters> requests, List<Counters> refusals) {
        Half(long number) {
            this(number, fresh(), fresh());
        }

        private static List<Counters> fresh() {
            return Stream.generate(Counters::new).limit(KINDS.size()).toList();
        }
    }

    private record Window(Half earlier, Half current) {}

    private final TimeSource time;
    private final AtomicReference<Window> window =
            new AtomicReference<>(new Window(new Half(Long.MIN_VALUE), new Half(Long.MIN_VALUE)));

    public LoudestCallers(TimeSource time) {
        this.time = time;
    }

    private Window window() {
        long number = Math.floorDiv(time.nanos(), HALF_WINDOW_NANOS);
        Window known = Objects.requireNonNull(window.get());
        if (known.current.number >= number) {
            return known;
        }
        window.compareAndSet(
                known,
                new Window(
                        known.current.number == number - 1 ? known.current : new Half(number - 1), new Half(number)));
        return Objects.requireNonNull(window.get());
    }

    /** For the library's own use: counts a request, or its refusal, for each part that is known. */
    public void count(boolean refusal, @Nullable String ip, @Nullable String user, @Nullable String tenant) {
        Half half = window().current;
        List<Counters> counters = refusal ? half.refusals : half.requests;
        counters.get(0).add(Keys.text(ip));
        counters.get(1).add(Keys.text(user));
        counters.get(2).add(Keys.text(tenant));
    }

    /** At most this many callers in each list. */
    public Top top(int most) {
        Window now = window();
        return new Top(top(now, Half::requests, most), top(now, Half::refusals, most));
    }

    private static List<Count> top(Window window, Function<Half, List<Counters>> which, int most) {
        Map<String, Long> sums = new TreeMap<>();
        for (Half half : List.of(window.earlier, window.current)) {
            for (int kind = 0; kind < KINDS.size(); kind++) {
                which.apply(half).get(kind).addTo(sums, KINDS.get(kind) + ":");
            }
        }
        return sums.entrySet().stream()
                .map(each -> new Count(each.getKey(), each.getValue()))
                .sorted(Comparator.comparingLong(Count::count).reversed())
                .limit(most)
                .toList();
    }

    /**
     * Misra and Gries's count of frequent items, in 64 groups of 8. A caller that finds its group full takes one off every
     * counter there, so passers-by cancel out and a caller with over a ninth of the group's traffic stays.
     */
    private static final class Counters {
        private static final int GROUP = 8;
        private final @Nullable String[] keys = new String[64 * GROUP];
        private final long[][] counts = new long[64][GROUP];

        void add(@Nullable String key) {
            if (key == null) {
                return;
            }
            int group = (key.hashCode() * 0x9E3779B9) >>> 26;
            long[] own = counts[group];
            synchronized (own) {
                int free = -1;
                for (int i = 0; i < GROUP; i++) {
                    if (own[i] == 0) {
                        free = i;
                    } else if (key.equals(keys[group * GROUP + i])) {
                        own[i]++;
                        return;
                    }
                }
                if (free < 0) {
                    Arrays.setAll(own, i -> own[i] - 1);
                } else {
                    keys[group * GROUP + free] = key;
                    own[free] = 1;
                }
            }
        }

        void addTo(Map<String, Long> sums, String prefix) {
            for (int i = 0; i < keys.length; i++) {
                long[] own = counts[i / GROUP];
                synchronized (own) {
                    if (own[i % GROUP] > 0) {
                        sums.merge(prefix + keys[i], own[i % GROUP], Long::sum);
                    }
                }
            }
        }
    }
}
