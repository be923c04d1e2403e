package dev.resilience.benchmarks.http;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Compares loads that differ by a few percent, on a machine whose speed drifts by more within a second. In a round, the
 * two loads of each comparison get a short turn right after each other, in random order. A figure is the median of the
 * rounds.
 */
final class Rounds implements AutoCloseable {
    private static final long TURN_NANOS = 20_000_000;
    private static final int ROUNDS_IN_A_ROW = 10;

    /** These are not counted, so that neither side comes from a longer rest than the other. */
    private static final int LEAD_IN_ROUNDS = 2;

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Sends one request after another until the end, checks each reply, and returns how many it sent. */
    interface Load {
        int send(long endNanos) throws Exception;
    }

    /** The CPU time and the allocation are for one request. The collector's and the compiler's threads are not in them. */
    private record Turn(double perSecond, double cpuMicros, double bytes) {}

    /** Two loads, and their turns so far. */
    private static final class Comparison {
        private final Load ours;
        private final Load bare;
        private final List<Turn> ourTurns = new ArrayList<>();
        private final List<Turn> bareTurns = new ArrayList<>();

        Comparison(Load ours, Load bare) {
            this.ours = ours;
            this.bare = bare;
        }

        /** The cells of a table's row, as {@link #printTable} names them. */
        private String describe() {
            return String.join(
                    " | ", describe(ourTurns), describe(bareTurns), percent(Turn::perSecond), percent(Turn::cpuMicros));
        }

        private static String describe(List<Turn> turns) {
            return String.format(
                    Locale.ROOT,
                    "%,.0f/s, %.1f us, %,.0f B",
                    median(turns, Turn::perSecond),
                    median(turns, Turn::cpuMicros),
                    median(turns, Turn::bytes));
        }

        private static double median(List<Turn> turns, ToDoubleFunction<Turn> figure) {
            return turns.stream().mapToDouble(figure).sorted().toArray()[turns.size() / 2];
        }

        /** The median ratio, with the 95% confidence interval of a median. */
        private String percent(ToDoubleFunction<Turn> figure) {
            double[] sorted = IntStream.range(0, ourTurns.size())
                    .mapToDouble(round -> 100
                            * figure.applyAsDouble(ourTurns.get(round))
                            / figure.applyAsDouble(bareTurns.get(round)))
                    .sorted()
                    .toArray();
            int middle = sorted.length / 2;
            int margin = (int) Math.ceil(1.96 * Math.sqrt(sorted.length) / 2);
            return String.format(
                    Locale.ROOT,
                    "%.1f%% (%.1f to %.1f)",
                    sorted[middle],
                    sorted[Math.max(0, middle - margin)],
                    sorted[Math.min(sorted.length - 1, middle + margin)]);
        }
    }

    private record Usage(long cpuNanos, long bytes) {}

    private final int senders;
    private final ExecutorService pool;
    private final Set<Long> uncounted = ConcurrentHashMap.newKeySet();
    private final Random order = new Random(1);
    private final Map<String, Comparison> rows = new LinkedHashMap<>();

    /** Each load runs on this many threads at once. Their own usage is left out unless {@code countSenders} is true. */
    Rounds(int senders, boolean countSenders) {
        this.senders = senders;
        uncounted.add(Thread.currentThread().getId());
        pool = Executors.newFixedThreadPool(senders, task -> {
            Thread thread = new Thread(task, "sender");
            if (!countSenders) {
                uncounted.add(thread.getId());
            }
            return thread;
        });
    }

    void add(String name, Load ours, Load bare) {
        rows.put(name, new Comparison(ours, bare));
    }

    /** Forgets earlier rounds, such as those of a warm-up. */
    void run(int seconds) throws Exception {
        rows.replaceAll((name, row) -> new Comparison(row.ours, row.bare));
        for (long end = System.nanoTime() + seconds * 1_000_000_000L; System.nanoTime() < end; ) {
            for (Comparison row : rows.values()) {
                for (int i = 0; i < LEAD_IN_ROUNDS; i++) {
                    round(new Comparison(row.ours, row.bare));
                }
                for (int i = 0; i < ROUNDS_IN_A_ROW; i++) {
                    round(row);
                }
            }
        }
    }

    private void round(Comparison row) throws Exception {
        if (order.nextBoolean()) {
            row.ourTurns.add(turn(row.ours));
            row.bareTurns.add(turn(row.bare));
        } else {
            row.bareTurns.add(turn(row.bare));
            row.ourTurns.add(turn(row.ours));
        }
    }

    void printTable(String title) {
        System.out.printf(
                "%n| %s | Ours: requests, CPU, allocation | Bare | Throughput (95%% interval) | CPU |%n|---|---|---|---|---|%n",
                title);
        rows.forEach((name, row) -> System.out.printf("| %s | %s |%n", name, row.describe()));
    }

    private Turn turn(Load load) throws Exception {
        Map<Long, Usage> before = usage();
        long start = System.nanoTime();
        Callable<Integer> sender = () -> load.send(start + TURN_NANOS);
        double requests = 0;
        for (Future<Integer> sent : pool.invokeAll(Collections.nCopies(senders, sender))) {
            requests += sent.get();
        }
        long nanos = System.nanoTime() - start;
        long cpuNanos = 0;
        long bytes = 0;
        for (Map.Entry<Long, Usage> thread : usage().entrySet()) {
            Usage earlier = before.getOrDefault(thread.getKey(), new Usage(0, 0));
            cpuNanos += thread.getValue().cpuNanos - earlier.cpuNanos;
            bytes += thread.getValue().bytes - earlier.bytes;
        }
        return new Turn(requests * 1e9 / nanos, cpuNanos / 1e3 / requests, bytes / requests);
    }

    private Map<Long, Usage> usage() {
        long[] ids = LongStream.of(THREADS.getAllThreadIds())
                .filter(id -> !uncounted.contains(id))
                .toArray();
        long[] cpuNanos = THREADS.getThreadCpuTime(ids);
        long[] bytes = THREADS.getThreadAllocatedBytes(ids);
        Map<Long, Usage> all = new HashMap<>();
        for (int i = 0; i < ids.length; i++) {
            if (cpuNanos[i] >= 0 && bytes[i] >= 0) { // Otherwise the thread has just ended.
                all.put(ids[i], new Usage(cpuNanos[i], bytes[i]));
            }
        }
        return all;
    }

    @Override
    public void close() {
        pool.shutdown();
    }
}
