package dev.resilience.benchmarks.cluster;

import dev.resilience.benchmarks.cluster.Node.Caller;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/**
 * Decisions a second on a shared limit, beside Bucket4j: {@code tools/benchmarks/run cluster.SharedKeys [short]}. The
 * threads are spread over three instances, and each makes its next call when the last has ended. The contenders take
 * turns, and each figure is the median of its rounds.
 */
public final class SharedKeys {
    private static final int INSTANCES = 3;
    private static final int UNREACHED = 100_000_000;
    private static final int ROUNDS = 3;
    private static final int TRIES = 5;

    private record Row(String name, Caller caller, int threads, int keys, boolean refused) {
        Row(int threads) {
            this("One hot shared key", Caller.BLOCKING, threads, 1, false);
        }
    }

    /** A library under test. A much slower one gets shorter rounds. */
    private record Contender(String name, List<Node> nodes, double seconds) {
        Contender(String name, Supplier<Node> node, double seconds) {
            this(name, Stream.generate(node).limit(INSTANCES).toList(), seconds);
        }

        double faults() {
            return nodes.stream().mapToDouble(Node::faults).sum();
        }
    }

    private final Map<List<Object>, List<Predicate<String>>> limits = new HashMap<>();
    private int defined;

    private SharedKeys() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        boolean brief = List.of(arguments).equals(List.of("short"));
        if (!brief && arguments.length > 0) {
            throw new IllegalArgumentException("The only argument is short");
        }
        List<Row> rows = new ArrayList<>(List.of(new Row(3), new Row(12), new Row(48)));
        if (!brief) {
            rows.addAll(List.of(
                    new Row(1),
                    new Row("10,000 keys", Caller.BLOCKING, 3, 10_000, false),
                    new Row("10,000 keys", Caller.BLOCKING, 48, 10_000, false),
                    new Row("One exhausted key", Caller.BLOCKING, 48, 1, true),
                    new Row("One key, `tryAcquire`", Caller.LIMITER, 48, 1, false),
                    new Row("One key, futures", Caller.FUTURE, 48, 1, false),
                    new Row("One key, `Mono`", Caller.MONO, 48, 1, false)));
        }
        LoggingSystem.get(SharedKeys.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        try (Redis redis = new Redis()) {
            List<Contender> contenders = List.of(
                    new Contender("ours", () -> new Node.Ours(redis, "memory"), 1),
                    new Contender("batching", () -> new Node.Bucket4j(redis, true), 1),
                    new Contender("default", () -> new Node.Bucket4j(redis, false), 0.3));
            new SharedKeys().run(rows, contenders);
            contenders.forEach(contender -> contender.nodes.forEach(Node::close));
        }
    }

    private void run(List<Row> rows, List<Contender> contenders) throws InterruptedException {
        for (Row warmUp : List.of(new Row(3), new Row(48), new Row(3), new Row(12))) {
            for (Contender contender : contenders) {
                load(contender, warmUp, 2.5 * contender.seconds).await();
            }
        }
        System.out.println("| Path | Ours, calls/s | Bucket4j's best set-up | Ratio |\n|---|---|---|---|");
        for (Row row : rows) {
            if (row.keys > 1) {
                contenders.forEach(contender -> useEachKey(contender, row));
            }
            double[][] rates = new double[contenders.size()][ROUNDS];
            for (int round = row.caller == Caller.BLOCKING ? 0 : -2; round < ROUNDS; round++) {
                for (int i = 0; i < rates.length; i++) {
                    rates[i][Math.max(0, round)] = rate(contenders.get(i), row); // New code first warms up.
                }
            }
            double[] medians = Stream.of(rates)
                    .mapToDouble(each -> Arrays.stream(each).sorted().toArray()[ROUNDS / 2])
                    .toArray();
            int best = medians[1] > medians[2] ? 1 : 2;
            System.out.printf(
                    "| %s, %d thread%s | %,.0f | %,.0f (%s) | %.2f× |%n",
                    row.name,
                    row.threads,
                    row.threads == 1 ? "" : "s",
                    medians[0],
                    medians[best],
                    contenders.get(best).name,
                    medians[0] / medians[best]);
        }
    }

    /** A round in which sharing was interrupted is repeated, since some of its calls were decided without Redis. */
    private double rate(Contender contender, Row row) throws InterruptedException {
        for (int i = 0; i < TRIES; i++) {
            double faults = contender.faults();
            Load load = load(contender, row, contender.seconds);
            double seconds = load.await();
            if (contender.faults() == faults) {
                if (load.failed.sum() > 0 || load.admitted.sum() != (row.refused ? 1 : load.calls.sum())) {
                    throw new IllegalStateException(
                            contender.name + " admitted " + load.admitted + " of " + load.calls);
                }
                return load.calls.sum() / seconds;
            }
            Thread.sleep(600);
        }
        throw new IllegalStateException("Sharing was interrupted in every round. Is the machine busy?");
    }

    private Load load(Contender contender, Row row, double seconds) {
        List<Predicate<String>> instances = row.refused ? define(contender, row) : limitOf(contender, row);
        return new Load(instances, row.threads / instances.size(), 0, row.keys, seconds);
    }

    /** The first call on a key costs Bucket4j a proxy and a further round trip, which are not what a row is about. */
    private void useEachKey(Contender contender, Row row) {
        limitOf(contender, row).parallelStream()
                .forEach(instance -> IntStream.range(0, row.keys).forEach(key -> {
                    var unused = instance.test(Load.key(key));
                }));
    }

    /** A row's rounds share one limit. */
    private List<Predicate<String>> limitOf(Contender contender, Row row) {
        return limits.computeIfAbsent(List.of(contender.name, row), absent -> define(contender, row));
    }

    private List<Predicate<String>> define(Contender contender, Row row) {
        String name = "limit" + defined++;
        return contender.nodes.stream()
                .limit(row.threads)
                .map(node -> node.limit(name, row.refused ? 1 : UNREACHED, Duration.ofDays(1), row.caller))
                .toList();
    }
}
