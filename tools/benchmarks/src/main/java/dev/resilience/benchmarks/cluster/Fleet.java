package dev.resilience.benchmarks.cluster;

import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.RefusedException;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Traffic;
import dev.resilience.internal.fleet.FleetReader;
import dev.resilience.internal.fleet.FleetReporter;
import dev.resilience.internal.fleet.FleetView;
import dev.resilience.internal.fleet.InstanceName;
import dev.resilience.internal.fleet.RefusalSearch;
import dev.resilience.internal.fleet.SettingsState;
import dev.resilience.internal.redis.FleetKey;
import dev.resilience.internal.redis.RedisSupport;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.refusals.RefusalQuery;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * What the view of the fleet costs. Each simulated instance has its own engine, record of refusals, reporter and
 * reader. They share one real instance's connection. The arguments are the instances and the seconds for each row.
 */
public final class Fleet {
    private static final int CALLERS = 500;
    private static final int TICKS_A_SECOND = 10;

    private final Redis redis;
    private final int seconds;
    private final List<Simulated> instances = new ArrayList<>();

    private static final class Simulated implements Host {
        final RefusalLog log = new RefusalLog();
        final Engine engine = Engine.create(TimeSource.system(), this);
        final FleetReporter reporter;
        final FleetView view;
        final RefusalSearch search;
        final Guard refusing;
        String user = "";

        Simulated(FleetKey key, int number) {
            var environment = new StandardEnvironment();
            environment
                    .getPropertySources()
                    .addFirst(new MapPropertySource(
                            "name",
                            Map.of("spring.application.instance-id", "shop-7d4b9c6f5-%05d:8080".formatted(number))));
            var name = new InstanceName(environment);
            var reader = new FleetReader(key);
            reporter = new FleetReporter(key, name, engine, () -> new SettingsState(0, 0, 0, null), log);
            view = new FleetView(reader, name);
            search = new RefusalSearch(log, reader, name);
            engine.resilience().define(Kind.CIRCUIT_BREAKER, "payments", Map.of("mode", "open"));
            refusing = engine.resilience().guard("payments");
        }

        void refuse(String caller) {
            user = caller;
            var unused = refusing.call(() -> 1, refusal -> 0);
        }

        @Override
        public String user() {
            return user;
        }

        @Override
        public void onRefused(Call call, RefusedException refusal) {
            log.record(call, refusal);
        }
    }

    private Fleet(Redis redis, int seconds) {
        this.redis = redis;
        this.seconds = seconds;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int count = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 200;
        int seconds = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 10;
        LoggingSystem.get(Fleet.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        try (Redis redis = new Redis();
                Node.Ours real = new Node.Ours(redis, "redis")) {
            real.context.getBean(FleetReporter.class).stop();
            new Fleet(redis, seconds)
                    .run(
                            Objects.requireNonNull(
                                    real.context.getBean(RedisSupport.class).fleet()),
                            count);
        }
    }

    private void run(FleetKey key, int count) throws IOException, InterruptedException {
        IntStream.range(0, count).forEach(number -> instances.add(new Simulated(key, number)));
        timeRefusals(key);
        instances.forEach(each -> each.log.enable());
        instances.forEach(each -> IntStream.range(0, CALLERS).forEach(caller -> each.refuse("bot" + caller)));
        instances.get(count - 1).refuse("alice");
        fillTimeline(count);
        for (Simulated each : instances) {
            each.reporter.start();
            Thread.sleep(1000 / count);
        }
        Thread.sleep(4000);
        Simulated first = instances.get(0);
        System.out.printf("%d instances; figures for each are per second%n", count);
        System.out.println(
                "| | Commands each | Inside scripts | Bytes sent each | Bytes received each | Redis, share of a core |");
        measure("No console", tick -> {});
        measure("Consoles on one instance", tick -> first.view.describe(null));
        measure(
                "Consoles on every instance",
                tick -> IntStream.range(0, count)
                        .filter(number -> number % TICKS_A_SECOND == tick % TICKS_A_SECOND)
                        .forEach(number -> instances.get(number).view.describe(null)));

        JsonMapper.shared().writeValueAsBytes(first.view.describe(null)); // Loads the JSON library.
        List<Double> millis = new ArrayList<>();
        int bytes = 0;
        for (Simulated each : instances.subList(0, Math.min(count, 50))) {
            Thread.sleep(millis.isEmpty() ? 1100 : 0); // No reply may come from a reader's last snapshot.
            long start = System.nanoTime();
            bytes = JsonMapper.shared().writeValueAsBytes(each.view.describe(null)).length;
            millis.add((System.nanoTime() - start) / 1e6);
        }
        millis.sort(null);

        long start = System.nanoTime();
        JsonNode found =
                JsonMapper.shared().valueToTree(first.search.search(new RefusalQuery("alice"), Stream::toList));
        double searchSeconds = (System.nanoTime() - start) / 1e9;
        measure(
                "A search that matches every record",
                tick -> first.search.search(new RefusalQuery(""), Stream::toList));
        System.out.printf(
                "The view, with %d rows and %d samples: %,d bytes; median %.1f ms, slowest %.1f ms%n",
                ((List<?>) Objects.requireNonNull(first.view.describe(null).get("instances"))).size(),
                ((List<?>) Objects.requireNonNull(first.view.describe(null).get("traffic"))).size(),
                bytes,
                millis.get(millis.size() / 2),
                millis.get(millis.size() - 1));
        System.out.printf(
                "A search for one customer: %s record(s) from %s instances in %.1f s%n",
                found.get("matches"), found.get("searched"), searchSeconds);
        System.out.println("The key, in bytes: "
                + redis.cli("memory usage shop:resilience:v1:fleet samples 0").strip());
        instances.forEach(each -> each.reporter.stop());
        instances.forEach(each -> each.engine.close());
    }

    /** The best of several rounds on one thread, for a whole refused call with its fallback. */
    private static void timeRefusals(FleetKey key) {
        List<String> callers =
                IntStream.range(0, 500_000).mapToObj(caller -> "bot" + caller).toList();
        Simulated instance = new Simulated(key, 0);
        double without = nanosPerRefusal(instance, callers.subList(0, CALLERS));
        instance.log.enable();
        System.out.printf(
                "A refusal takes %.0f ns with no record, %.0f ns among %d loud callers, and %.0f ns if each caller is new%n",
                without,
                nanosPerRefusal(instance, callers.subList(0, CALLERS)),
                CALLERS,
                nanosPerRefusal(instance, callers));
        instance.engine.close();
    }

    private static double nanosPerRefusal(Simulated instance, List<String> callers) {
        int calls = 500_000;
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 8; round++) {
            long start = System.nanoTime();
            for (int i = 0; i < calls; i++) {
                instance.refuse(callers.get(i % callers.size()));
            }
            best = Math.min(best, System.nanoTime() - start);
        }
        return (double) best / calls;
    }

    /** A reply has its full size only after five minutes, so the earlier seconds are written here. */
    private void fillTimeline(int count) throws IOException {
        String counts = " " + count + " 0" + (" " + count * 100).repeat(15);
        var command = new ArrayList<>(List.of("redis-cli", "-p", "" + redis.port, "hset", "shop:resilience:v1:fleet"));
        long now = System.currentTimeMillis() / 1000;
        for (long second = now - 300; second < now; second++) {
            command.addAll(List.of("traffic:" + second % 310, second + counts));
        }
        new ProcessBuilder(command).start().onExit().join();
    }

    /** The real instance's own six scripts a second are taken off the commands, but not off the other columns. */
    private void measure(String label, IntConsumer console) throws IOException, InterruptedException {
        String before = redis.cli("info all");
        long start = System.nanoTime();
        for (int tick = 0; System.nanoTime() - start < seconds * 1e9; tick++) {
            for (Simulated each : instances) {
                Stream.of(Priority.values())
                        .forEach(priority -> IntStream.range(0, 10)
                                .forEach(i -> each.engine.traffic().record(priority, Traffic.Result.SERVED, 1)));
            }
            console.accept(tick);
            Thread.sleep(Math.max(0, (tick + 1) * 1000L / TICKS_A_SECOND - (System.nanoTime() - start) / 1_000_000));
        }
        String after = redis.cli("info all");
        double elapsed = (System.nanoTime() - start) / 1e9;
        double each = elapsed * instances.size();
        double scripts = grown(before, after, "cmdstat_evalsha:calls=", "cmdstat_eval:calls=");
        System.out.printf(
                "| %s | %.2f | %.1f | %,.0f | %,.0f | %.1f%% |%n",
                label,
                (scripts - grown(before, after, "cmdstat_zcard:calls=", "cmdstat_ttl:calls=")) / each,
                (grown(before, after, "total_commands_processed:") - scripts) / each,
                grown(before, after, "total_net_input_bytes:") / each,
                grown(before, after, "total_net_output_bytes:") / each,
                100 * grown(before, after, "used_cpu_sys:", "used_cpu_user:") / elapsed);
    }

    private static double grown(String before, String after, String... labels) {
        return Stream.of(labels)
                .mapToDouble(label -> Redis.number(after, label) - Redis.number(before, label))
                .sum();
    }
}
