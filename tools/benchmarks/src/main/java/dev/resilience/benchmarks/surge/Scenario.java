package dev.resilience.benchmarks.surge;

import dev.resilience.benchmarks.surge.server.SurgeServer;
import dev.resilience.load.Flow;
import dev.resilience.load.Generator;
import dev.resilience.load.Outcome;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import dev.resilience.load.ServerProcess;
import dev.resilience.load.Slice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One run against a fresh server.
 *
 * @param arguments the server's
 * @param cold whether the load begins as soon as the port is open
 * @param events what is done to the server, by the second
 */
record Scenario(
        List<Flow> flows,
        Function<Results, List<Check>> checks,
        List<String> arguments,
        boolean cold,
        Map<Integer, Event> events) {
    static final Path OUTPUT = Path.of("tools", "benchmarks", "target", "surge");

    interface Event {
        void befall(Process server) throws IOException;
    }

    Scenario(List<Flow> flows, Function<Results, List<Check>> checks) {
        this(flows, checks, List.of(), false, Map.of());
    }

    Scenario with(String... more) {
        return new Scenario(
                flows,
                checks,
                Stream.concat(arguments.stream(), Stream.of(more)).toList(),
                cold,
                events);
    }

    Scenario fromCold() {
        return new Scenario(flows, checks, arguments, true, events);
    }

    Scenario at(int second, Event event) {
        return new Scenario(flows, checks, arguments, cold, Map.of(second, event));
    }

    /** Leaves the server's log and a table of each second in {@link #OUTPUT}. */
    Results run(String name, long seed) throws IOException, InterruptedException {
        List<String> options = List.of("-Xmx1g", "-Dcsp.sentinel.log.dir=" + OUTPUT.resolve("sentinel"));
        Results results;
        try (ServerProcess server =
                new ServerProcess(true, options, SurgeServer.class, arguments, OUTPUT.resolve(name + ".log"))) {
            Generator generator = new Generator(server.address(), seed);
            if (!cold) {
                // Compiles the web server's code, as hours of traffic would. No guard sees these requests.
                Schedule warmUp = Schedule.of(200, 1).then(1_000, 1).then(3_000, 4);
                generator.run(List.of(Flow.get("/ping", "", warmUp)), (second, soFar) -> {});
            }
            results = generator.run(flows, (second, soFar) -> {
                try {
                    events.getOrDefault(second, process -> {}).befall(server.process());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        }
        Files.writeString(OUTPUT.resolve(name + ".tsv"), timeline(results));
        return results;
    }

    private String timeline(Results results) {
        StringBuilder table =
                new StringBuilder("second\tflow\tserved\tdegraded\trefused\tfailed\tlate\tunsent\tp50_ms\tp99_ms\n");
        for (int second = 0; results.between(second, Double.POSITIVE_INFINITY).count() > 0; second++) {
            for (Flow flow : flows) {
                Slice slice = results.between(second, second + 1).of(flow.name());
                table.append(second).append('\t').append(flow.name());
                Stream.of(Outcome.values()).forEach(each -> table.append('\t').append(slice.count(each)));
                table.append(String.format(
                        Locale.ROOT,
                        "\t%.0f\t%.0f\n",
                        slice.millis(50, Outcome.SERVED, Outcome.DEGRADED),
                        slice.millis(99, Outcome.SERVED, Outcome.DEGRADED)));
            }
        }
        return table.toString();
    }
}
