package dev.resilience.benchmarks.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.resilience.load.Flow;
import dev.resilience.load.Generator;
import dev.resilience.load.Request;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import dev.resilience.load.ServerProcess;
import dev.resilience.web.CallerResolver;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * Runs one empty controller in two JVMs, with the starter off and with 200 rules, and loads them in alternating rounds.
 * The arguments are the seconds of warm-up for each, and the number of rounds.
 */
public final class Rules {
    private static final int CONNECTIONS = 8;
    private static final String PATH = "/api/shop/orders/42";

    private record Round(double perSecond, double cpuMicros) {}

    private Rules() {}

    /** The application under test. */
    @EnableAutoConfiguration
    @RestController
    public static class Server {
        public static void main(String[] args) {
            SpringApplication.run(Server.class, args);
        }

        /** Limits per user need a way to know users. These callers are all anonymous. */
        @Bean
        CallerResolver callers() {
            return (request, principal) -> null;
        }

        @GetMapping({"/api/shop/orders/{id}", "/tenants"})
        String empty() {
            return "";
        }
    }

    /** Five rules match the measured path, each with a limit of its own, and one gives it a priority. */
    private static List<String> settings() {
        List<String> all = new ArrayList<>(
                List.of("http.tenant=header:X-Tenant", "http.trusted-peers=127.0.0.1", "http.rules.r4.priority=P0"));
        List<String> paths = List.of(
                "/api/**",
                "/api/shop/**",
                "/api/*/orders/**",
                "/api/shop/orders/**",
                "/api/shop/orders/{id}",
                "/spent/**",
                "/tenants");
        List<String> keys = List.of("route", "ip", "user", "tenant", "header:X-Key", "ip", "tenant");
        for (int i = 0; i < 200; i++) {
            all.add("http.rules.r" + i + ".path="
                    + (i < paths.size() ? paths.get(i) : "/api/service" + i + "/items/{id}"));
            all.add("http.rules.r" + i + ".limits=l" + i);
            all.add("rate-limits.l" + i + ".rate=" + (i == 5 ? "1/h" : i == 6 ? "100/s" : "1000000/s"));
            all.add("rate-limits.l" + i + ".per=" + keys.get(i % keys.size()));
        }
        return all.stream().map(setting -> "--resilience." + setting).toList();
    }

    private static ServerProcess start(String name, List<String> settings) throws Exception {
        List<String> arguments = new ArrayList<>(settings);
        arguments.add("--server.tomcat.max-keep-alive-requests=-1");
        return new ServerProcess(
                false,
                List.of("-Xms256m", "-Xmx256m", "-XX:+UseSerialGC"),
                Server.class,
                arguments,
                Path.of("tools/benchmarks/target/http-" + name + ".log"));
    }

    public static void main(String[] args) throws Exception {
        int warmUp = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        int rounds = args.length > 1 ? Integer.parseInt(args[1]) : 21;
        try (ServerProcess bare = start("bare", List.of("--resilience.enabled=false"));
                ServerProcess ruled = start("ruled", settings())) {
            System.out.println("Warming up");
            load(bare, PATH, 200, warmUp);
            for (int i = 0; i < warmUp; i++) {
                load(ruled, PATH, 200, 0.9);
                load(ruled, "/spent/x", 429, 0.2);
            }
            List<List<Round>> all = new ArrayList<>();
            for (int i = 0; i < rounds; i++) {
                all.add(List.of(
                        load(bare, PATH, 200, 0.7), load(ruled, PATH, 200, 0.7), load(ruled, "/spent/x", 429, 0.4)));
            }
            List<String> names = List.of("without the starter", "admitted by 5 rules", "refused");
            System.out.println("Median (quartiles) of the rounds; each ratio is to the same round without the starter");
            for (int i = 0; i < names.size(); i++) {
                int column = i;
                System.out.printf(
                        "%-20s requests/s %s, in %% %s; server CPU us/request %s, in %% %s%n",
                        names.get(i),
                        spread(all, round -> round.get(column).perSecond),
                        spread(all, round -> 100 * round.get(column).perSecond / round.get(0).perSecond),
                        spread(all, round -> round.get(column).cpuMicros),
                        spread(all, round -> 100 * round.get(column).cpuMicros / round.get(0).cpuMicros));
            }
            tenants(ruled);
        }
    }

    private static String spread(List<List<Round>> rounds, ToDoubleFunction<List<Round>> figure) {
        double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
        return String.format(
                Locale.ROOT,
                "%.1f (%.1f to %.1f)",
                sorted[sorted.length / 2],
                sorted[sorted.length / 4],
                sorted[sorted.length * 3 / 4]);
    }

    /** Ten tenants stay at half their limit of 100/s, while one sends 50 times its own. */
    private static void tenants(ServerProcess server) throws IOException {
        Results results = new Generator(server.address(), 1)
                .run(
                        List.of(
                                Flow.of(
                                        "noisy",
                                        "",
                                        Schedule.of(5_000, 8),
                                        (visit, last) -> Request.get("/tenants", "X-Tenant: noisy")),
                                Flow.of(
                                        "quiet",
                                        "",
                                        Schedule.of(500, 8),
                                        (visit, last) -> Request.get("/tenants", "X-Tenant: t" + visit % 10))),
                        (second, soFar) -> {});
        for (String name : List.of("noisy", "quiet")) {
            System.out.printf(
                    "%s: %.2f%% of %d served%n",
                    name,
                    results.all().of(name).answered(),
                    results.all().of(name).count());
        }
        results.shortfall().ifPresent(System.out::println);
    }

    private static Round load(ServerProcess server, String path, int status, double seconds) throws Exception {
        Supplier<Duration> cpu =
                () -> server.process().info().totalCpuDuration().orElseThrow();
        Duration before = cpu.get();
        long start = System.nanoTime();
        Callable<Integer> client = () -> send(server.address(), path, status, start + (long) (seconds * 1e9));
        ExecutorService clients = Executors.newFixedThreadPool(CONNECTIONS);
        try {
            double requests = 0;
            for (Future<Integer> sent : clients.invokeAll(Collections.nCopies(CONNECTIONS, client))) {
                requests += sent.get();
            }
            return new Round(
                    requests * 1e9 / (System.nanoTime() - start),
                    cpu.get().minus(before).toNanos() / 1e3 / requests);
        } finally {
            clients.shutdown();
        }
    }

    /** Sends one request after another on one connection. Any other status ends the run, but for a limit's one permit. */
    private static int send(InetSocketAddress server, String path, int status, long end) throws IOException {
        byte[] request = ("GET " + path + " HTTP/1.1\r\nHost: localhost\r\nX-Tenant: acme\r\nX-Key: k1\r\n\r\n")
                .getBytes(ISO_8859_1);
        int sent = 0;
        try (Socket socket = new Socket(server.getAddress(), server.getPort())) {
            socket.setSoTimeout(30_000);
            BufferedReader reply = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            for (; System.nanoTime() < end; sent++) {
                socket.getOutputStream().write(request);
                String first = reply.readLine();
                if (!first.startsWith("HTTP/1.1 " + status)) {
                    if (sent == 0 && first.startsWith("HTTP/1.1 404")) {
                        return 0;
                    }
                    throw new IOException("Expected " + status + " but got " + first);
                }
                int length = 0;
                for (String line = reply.readLine(); !line.isEmpty(); line = reply.readLine()) {
                    length = line.startsWith("Content-Length: ") ? Integer.parseInt(line.substring(16)) : length;
                }
                if (reply.skip(length) != length) {
                    throw new IOException("The reply was cut short");
                }
            }
        }
        return sent;
    }
}
