package dev.resilience.benchmarks.cluster;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** Measures shared limits. The arguments choose among accuracy, flood, restart and growth. With none, it runs all. */
public final class Cluster {
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final int UNREACHED = 100_000_000;

    private final Redis redis;
    private int limits;

    private Cluster(Redis redis) {
        this.redis = redis;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        List<String> all = List.of("accuracy", "flood", "restart", "growth");
        List<String> chosen = arguments.length == 0 ? all : List.of(arguments);
        if (!all.containsAll(chosen)) {
            throw new IllegalArgumentException("Choose among " + all);
        }
        LoggingSystem.get(Cluster.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        try (Redis redis = new Redis()) {
            new Cluster(redis).run(chosen);
        }
    }

    private void run(List<String> chosen) throws IOException, InterruptedException {
        Map<String, Function<Redis, Node>> contenders = new LinkedHashMap<>();
        contenders.put("resilience", on -> new Node.Ours(on, "memory"));
        contenders.put("bucket4j", on -> new Node.Bucket4j(on, false));
        contenders.put("bucket4j batching", on -> new Node.Bucket4j(on, true));
        for (var contender : List.of("growth").equals(chosen)
                ? Map.<String, Function<Redis, Node>>of().entrySet()
                : contenders.entrySet()) {
            List<Node> nodes = Stream.generate(() -> contender.getValue().apply(redis))
                    .limit(3)
                    .toList();
            System.out.println(contender.getKey());
            new Load(limit(nodes, UNREACHED, SECOND), 4, 0, 1, 8).await(); // Warms up the JIT compiler.
            for (String scenario : chosen) {
                switch (scenario) {
                    case "accuracy" -> accuracy(nodes);
                    case "flood" -> flood(nodes);
                    case "restart" -> restart(nodes);
                    default -> {}
                }
            }
            nodes.forEach(Node::close);
        }
        if (chosen.contains("growth")) {
            growth();
        }
    }

    private List<Predicate<String>> limit(List<Node> nodes, int count, Duration period) {
        String name = "limit" + limits++;
        return nodes.stream()
                .map(node -> node.limit(name, count, period, Node.Caller.BLOCKING))
                .toList();
    }

    private void accuracy(List<Node> nodes) throws InterruptedException {
        Load load = new Load(limit(nodes, 500, SECOND), 8, 5000, 1, 10);
        double seconds = load.await();
        double allowed = 500 + 500 * seconds;
        System.out.printf(
                "  accuracy, 500/s: offered %.0f/s, admitted %d of %.0f allowed (%.2f%%)%n",
                load.calls.sum() / seconds, load.admitted.sum(), allowed, 100 * load.admitted.sum() / allowed);
    }

    private void flood(List<Node> nodes) throws IOException, InterruptedException {
        for (int rate : new int[] {1, 100}) {
            List<Predicate<String>> limit = limit(nodes, rate, SECOND);
            new Load(limit, 1, 0, 1, 0.5).await();
            Redis.Totals before = redis.totals();
            Load load = new Load(limit, 8, 20_000, 1, 4);
            double seconds = load.await();
            System.out.printf(
                    "  flood on %d/s: %.0f calls/s, Redis commands are %.3f%% of them%n",
                    rate,
                    load.calls.sum() / seconds,
                    100 * (redis.totals().commands() - before.commands()) / load.calls.sum());
        }
    }

    /** The load stays under the limit, so every call should pass. */
    private void restart(List<Node> nodes) throws IOException, InterruptedException {
        Load load = new Load(limit(nodes, 3000, SECOND), 8, 1500, 1, 9);
        Thread.sleep(2000);
        redis.close();
        Thread.sleep(3000);
        redis.restart();
        load.await();
        System.out.printf(
                "  restart, 3 s down: %d calls, %d failed, %d refused, slowest %.0f ms, %.0f commands after it%n",
                load.calls.sum(),
                load.failed.sum(),
                load.calls.sum() - load.admitted.sum() - load.failed.sum(),
                load.slowest.get() / 1e6,
                redis.totals().commands());
    }

    private void growth() throws IOException, InterruptedException {
        System.out.println("growth, with the Redis store");
        List<Node> nodes = new ArrayList<>();
        for (int instances : new int[] {3, 30}) {
            while (nodes.size() < instances) {
                nodes.add(new Node.Ours(redis, "redis"));
            }
            new Load(limit(nodes, UNREACHED, SECOND), 1, 0, 1, 5).await();
            for (int[] row : new int[][] {{0, 0}, {1000, 1000}, {1000, 10_000}, {10_000, 10_000}}) {
                List<Predicate<String>> limit = limit(nodes, 1000, Duration.ofDays(1));
                Redis.Totals before = redis.totals();
                long start = System.nanoTime();
                if (row[0] == 0) {
                    Thread.sleep(5000);
                } else {
                    new Load(limit, 30 / instances, row[0], row[1], 10).await();
                }
                double seconds = (System.nanoTime() - start) / 1e9;
                Redis.Totals after = redis.totals();
                System.out.printf(
                        "  %d instances, %d calls/s, %d keys: %.0f commands/s, %.1f%% of a core, %.2f MB%n",
                        instances,
                        row[0],
                        row[1],
                        (after.commands() - before.commands()) / seconds,
                        100 * (after.cpuSeconds() - before.cpuSeconds()) / seconds,
                        (after.bytes() - before.bytes()) / 1e6);
            }
        }
        nodes.forEach(Node::close);
    }
}
