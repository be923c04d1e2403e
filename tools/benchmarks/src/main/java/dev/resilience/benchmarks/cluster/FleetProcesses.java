package dev.resilience.benchmarks.cluster;

import dev.resilience.benchmarks.Jdk;
import dev.resilience.testing.Programs;
import dev.resilience.web.CallerResolver;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Takes three real processes through a flood, a kill, a restart and a shutdown, and asks them in turn, as a load balancer would. */
public final class FleetProcesses {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final int FLOOD = 3000;

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final List<Integer> ports = new ArrayList<>();
    private final Redis redis;

    /** The application in each process. */
    @EnableAutoConfiguration
    @RestController
    public static class Shop {
        public static void main(String[] arguments) {
            SpringApplication.run(Shop.class, arguments);
        }

        @Bean
        LettuceConnectionFactory redis(Environment environment) {
            return new LettuceConnectionFactory("127.0.0.1", environment.getRequiredProperty("redis-port", int.class));
        }

        @Bean
        CallerResolver callers() {
            return (request, principal) ->
                    new CallerResolver.Caller(request.getHeaders().getFirst("X-User"), null);
        }

        @GetMapping("/orders")
        String orders() {
            return "served";
        }
    }

    private FleetProcesses(Redis redis) {
        this.redis = redis;
        Runtime.getRuntime().addShutdownHook(new Thread(this::end));
    }

    public static void main(String[] arguments) throws Exception {
        try (Redis redis = new Redis()) {
            FleetProcesses fleet = new FleetProcesses(redis);
            try {
                fleet.run();
            } finally {
                fleet.end();
            }
        }
    }

    private void end() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }

    private void run() throws Exception {
        for (int i = 0; i < 3; i++) {
            ports.add(Programs.freePort());
            start(i);
        }
        await(
                "Each shows three live instances",
                () -> shows(0, "live live live") && shows(1, "live live live") && shows(2, "live live live"));
        get(2, "/orders", "alice");
        get(2, "/orders", "alice");
        for (int i = 0; i < FLOOD; i++) {
            get(i % 3, "/orders", "bot" + i % 10);
        }
        await(
                "Each shows all " + (FLOOD + 2) + " requests",
                () -> requests(0) == FLOOD + 2 && requests(1) == FLOOD + 2 && requests(2) == FLOOD + 2);
        for (int i = 0; i < 2; i++) {
            int asked = i;
            await(
                    "Instance " + i + " finds the customer whom instance 2 refused once",
                    () -> json(asked, "resiliencecallers/refusals?q=alice")
                                    .path("matches")
                                    .asInt()
                            == 1);
        }
        processes.get(1).destroyForcibly();
        await("A killed instance is silent", () -> shows(0, "live live silent"));
        start(1);
        await("Its restart takes its place", () -> shows(2, "live live live"));
        processes.get(2).destroy();
        await("An instance that shuts down has stopped", () -> shows(0, "live live stopped"));
        System.out.println(json(0, "resilienceconsole/fleet?seconds=1").toPrettyString());
    }

    private void start(int instance) throws IOException {
        processes.add(new ProcessBuilder(
                        Jdk.java(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx256m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Shop.class.getName(),
                        "--server.address=127.0.0.1",
                        "--server.port=" + ports.get(instance),
                        "--redis-port=" + redis.port,
                        "--spring.application.name=shop",
                        "--spring.main.banner-mode=off",
                        "--logging.level.root=error",
                        "--management.endpoints.web.exposure.include=*",
                        "--resilience.store.type=redis",
                        "--resilience.rate-limits.orders.rate=1/d",
                        "--resilience.rate-limits.orders.per=user",
                        "--resilience.http.rules.orders.path=/orders",
                        "--resilience.http.rules.orders.limits=orders")
                .inheritIO()
                .start());
    }

    private String get(int instance, String path, String user) throws IOException, InterruptedException {
        return client.send(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + ports.get(instance) + path))
                                .header("X-User", user)
                                .timeout(PATIENCE)
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .body();
    }

    private JsonNode json(int instance, String endpoint) throws InterruptedException {
        try {
            return JsonMapper.shared().readTree(get(instance, "/actuator/" + endpoint, "operator"));
        } catch (IOException notUpYet) {
            return JsonMapper.shared().missingNode();
        }
    }

    private boolean shows(int instance, String states) throws InterruptedException {
        List<String> shown = json(instance, "resilienceconsole/fleet").findValuesAsString("state");
        return String.join(" ", shown.stream().sorted().toList()).equals(states);
    }

    private long requests(int instance) throws InterruptedException {
        return json(instance, "resilienceconsole/fleet").findValues("lanes").stream()
                .flatMap(JsonNode::valueStream)
                .flatMap(JsonNode::valueStream)
                .mapToLong(JsonNode::asLong)
                .sum();
    }

    private static void await(String claim, Callable<Boolean> holds) throws Exception {
        long start = System.nanoTime();
        while (!holds.call()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException("This never came true: " + claim);
            }
            Thread.sleep(200);
        }
        System.out.printf("%s, after %.1f s%n", claim, (System.nanoTime() - start) / 1e9);
    }
}
