package dev.resilience.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A Prometheus server on loopback that scrapes one application five times a second, as the job "shop". */
public final class ThrowawayPrometheus implements AutoCloseable {
    private final Process process;
    private final String address;

    public ThrowawayPrometheus(Path directory, URI metrics) throws IOException {
        requireInstalled();
        address = "127.0.0.1:" + Programs.freePort();
        Path settings = Files.writeString(
                directory.resolve("prometheus.yml"), """
                scrape_configs:
                  - job_name: shop
                    scrape_interval: 200ms
                    metrics_path: %s
                    static_configs:
                      - targets: ['%s']
                """.formatted(metrics.getPath(), metrics.getAuthority()));
        process = new ProcessBuilder(
                        "prometheus",
                        "--config.file=" + settings,
                        "--storage.tsdb.path=" + directory.resolve("data"),
                        "--web.listen-address=" + address)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
    }

    private static void requireInstalled() {
        Programs.require(
                Programs.onPath("prometheus").isPresent()
                        && Programs.onPath("promtool").isPresent(),
                "prometheus and promtool are not installed");
    }

    /** Runs promtool, which must succeed, and returns what it printed. */
    public static String promtool(String... arguments) throws IOException, InterruptedException {
        requireInstalled();
        Process tool = new ProcessBuilder(Stream.concat(Stream.of("promtool"), Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true)
                .start();
        String output = new String(tool.getInputStream().readAllBytes(), UTF_8);
        assertThat(tool.waitFor()).as("%s: %s", List.of(arguments), output).isZero();
        return output;
    }

    /** One line for each series that the query gives now. */
    public List<String> query(String expression) throws IOException, InterruptedException {
        return promtool("query", "instant", "http://" + address, expression)
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
