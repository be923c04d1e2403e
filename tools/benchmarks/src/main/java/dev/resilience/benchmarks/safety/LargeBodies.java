package dev.resilience.benchmarks.safety;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.benchmarks.Jdk;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.core.env.Environment;

/**
 * Posts oversized and malformed bodies to the actuator of an application with -Xmx256m, on each web stack, on its own
 * port and on a management port. It fails unless each gets a 4xx with the cause, and a valid write then still works.
 */
public final class LargeBodies {
    private static final int ROUNDS = 9;

    /** Together these bodies are larger than the heap. */
    private static final int AT_ONCE = 8;

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private LargeBodies() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Map<String, BodyPublisher> bodies = bodies();
        System.out.printf(
                "%-26s %-22s %6s %11s %9s %10s%n",
                "server", "body", "status", "reply bytes", "median ms", "longest ms");
        for (String stack : List.of("servlet", "reactive")) {
            for (boolean managementPort : List.of(false, true)) {
                Process server = start(stack, managementPort);
                try (var output = new BufferedReader(new InputStreamReader(server.getInputStream(), UTF_8))) {
                    URI changes = URI.create("http://127.0.0.1:" + output.readLine() + "/actuator/resiliencechanges");
                    run(stack + (managementPort ? ", management port" : ""), changes, bodies);
                } finally {
                    server.destroy();
                    server.waitFor();
                }
            }
        }
    }

    private static Map<String, BodyPublisher> bodies() {
        byte[] large = IntStream.range(0, 2_750_000)
                .mapToObj(i -> "\"k" + (10_000_000 + i) + "\":\"v\"")
                .collect(Collectors.joining(",", "{", "}"))
                .getBytes(UTF_8);
        String text = "x".repeat(10_000_000);
        Map<String, BodyPublisher> bodies = new LinkedHashMap<>();
        bodies.put(large.length / 1_000_000 + " MB", BodyPublishers.ofByteArray(large));
        bodies.put(
                large.length / 1_000_000 + " MB, chunked",
                BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large)));
        bodies.put("a key of 10 MB", BodyPublishers.ofString("{\"key\":\"" + text + "\",\"value\":\"1\"}"));
        bodies.put("a value of 10 MB", BodyPublishers.ofString("{\"key\":\"http.deny\",\"value\":\"" + text + "\"}"));
        bodies.put("100,000 levels deep", BodyPublishers.ofString("{\"key\":" + "[".repeat(100_000)));
        bodies.put("malformed", BodyPublishers.ofString("{\"key\":\"http.deny\""));
        return bodies;
    }

    private static void run(String server, URI changes, Map<String, BodyPublisher> bodies) {
        BodyPublisher valid = BodyPublishers.ofString("{\"key\":\"degradation.level\",\"value\":\"P3\"}");
        expect(post(changes, valid).join().statusCode() == 200, "the first valid write failed");
        bodies.forEach((name, body) -> {
            List<Long> millis = new ArrayList<>();
            List<HttpResponse<String>> replies = new ArrayList<>();
            for (int round = 0; round < ROUNDS; round++) {
                long start = System.nanoTime();
                replies.add(post(changes, body).join());
                millis.add((System.nanoTime() - start) / 1_000_000);
            }
            Stream.generate(() -> post(changes, body))
                    .limit(AT_ONCE)
                    .toList()
                    .forEach(each -> replies.add(each.join()));
            Set<Integer> statuses = new TreeSet<>();
            int longestReply = 0;
            for (HttpResponse<String> reply : replies) {
                expect(reply.statusCode() / 100 == 4 && reply.body().contains("The body"), name + ": " + reply);
                statuses.add(reply.statusCode());
                longestReply = Math.max(longestReply, reply.body().getBytes(UTF_8).length);
            }
            millis.sort(null);
            System.out.printf(
                    "%-26s %-22s %6s %11d %9d %10d%n",
                    server, name, statuses, longestReply, millis.get(ROUNDS / 2), millis.get(ROUNDS - 1));
        });
        expect(post(changes, valid).join().statusCode() == 200, "the last valid write failed");
    }

    private static CompletableFuture<HttpResponse<String>> post(URI uri, BodyPublisher body) {
        return CLIENT.sendAsync(
                HttpRequest.newBuilder(uri)
                        .header("Content-Type", "application/json")
                        .timeout(Duration.ofMinutes(1))
                        .POST(body)
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    private static void expect(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }

    private static Process start(String stack, boolean managementPort) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(
                        Jdk.java(),
                        "-Xmx256m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Application.class.getName(),
                        "--spring.main.web-application-type=" + stack,
                        "--server.port=0",
                        "--server.address=127.0.0.1",
                        "--server.shutdown=immediate",
                        "--logging.level.root=off",
                        "--spring.main.banner-mode=off",
                        "--management.endpoints.web.exposure.include=resiliencechanges",
                        "--management.endpoint.resiliencechanges.access=unrestricted",
                        // Tomcat is on the class path too, and would serve WebFlux in place of Netty.
                        "--spring.autoconfigure.exclude="
                                + "org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration,"
                                + "org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatReactiveManagementContextAutoConfiguration"));
        if (managementPort) {
            command.addAll(List.of("--management.server.port=0", "--management.server.address=127.0.0.1"));
        }
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** Prints the actuator's port, and runs until its input ends. */
    @EnableAutoConfiguration
    public static class Application {
        public static void main(String[] arguments) throws IOException {
            try (var context = SpringApplication.run(Application.class, arguments)) {
                Environment environment = context.getEnvironment();
                System.out.println(environment.getProperty(
                        "local.management.port", environment.getRequiredProperty("local.server.port")));
                System.in.readAllBytes();
            }
        }
    }
}
