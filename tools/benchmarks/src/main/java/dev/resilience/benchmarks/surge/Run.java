package dev.resilience.benchmarks.surge;

import dev.resilience.benchmarks.surge.server.Guard;
import dev.resilience.benchmarks.surge.server.SurgeServer;
import dev.resilience.load.Flow;
import dev.resilience.load.Generator;
import dev.resilience.load.Outcome;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import dev.resilience.load.ServerProcess;
import dev.resilience.load.Slice;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.stream.Stream;

/**
 * One run of a scenario against a fresh server.
 *
 * @param number counts from 1, and gives each run its own arrivals, which are the same under every guard
 */
record Run(String name, Scenario scenario, Guard guard, int number) {
    record Measured(Results results, List<Check> checks) {}

    /** Leaves the server's log and a table of each second in the output directory. */
    Measured measure(Options options) throws IOException, InterruptedException {
        Path output = options.output();
        try (ServerProcess server = new ServerProcess(
                true,
                List.of("-Xmx1g", "-Dcsp.sentinel.log.dir=" + output.resolve("sentinel")),
                ServerClassPath.of(options.libraries(), name.equals(Shapes.JETTY)),
                SurgeServer.class,
                arguments(),
                output.resolve(id() + ".log"))) {
            Generator generator = new Generator(server.address(), Long.getLong("seed", 1) + number - 1);
            if (!scenario.cold() && !options.smoke()) {
                // Compiles the web server's code, as hours of traffic would. These requests belong to no feature.
                Schedule warmUp = Schedule.of(200, 1).then(1_000, 1).then(3_000, 4);
                generator.run(List.of(Flow.get("/ping", "", warmUp)), (second, soFar) -> {});
            }
            Results results = generator.run(scenario.flows(), (second, soFar) -> {
                try {
                    scenario.events().getOrDefault(second, process -> {}).applyTo(server.process());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            Files.writeString(output.resolve(id() + ".tsv"), timeline(results));
            Properties job = name.equals(Shapes.JOB) ? jobFigures(server) : new Properties();
            return new Measured(results, scenario.checks().apply(results, job));
        }
    }

    String id() {
        return name + "." + guard.label() + "." + number;
    }

    private List<String> arguments() {
        List<String> arguments = new ArrayList<>(scenario.arguments());
        if (guard != Guard.STARTER) {
            arguments.addAll(List.of("--resilience.enabled=false", "--peer=" + guard, "--shape=" + name));
        }
        return arguments;
    }

    private static Properties jobFigures(ServerProcess server) throws IOException {
        URLConnection connection = URI.create(
                        "http://127.0.0.1:" + server.address().getPort() + "/job")
                .toURL()
                .openConnection(Proxy.NO_PROXY);
        connection.setReadTimeout(60_000);
        try (InputStream body = connection.getInputStream()) {
            Properties figures = new Properties();
            figures.load(body);
            return figures;
        }
    }

    private String timeline(Results results) {
        StringBuilder table =
                new StringBuilder("second\tflow\tserved\tdegraded\trefused\tfailed\tlate\tunsent\tp50_ms\tp99_ms\n");
        for (int second = 0; results.between(second, Double.POSITIVE_INFINITY).count() > 0; second++) {
            for (Flow flow : scenario.flows()) {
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
