package dev.resilience.benchmarks.http;

import dev.resilience.load.Flow;
import dev.resilience.load.Generator;
import dev.resilience.load.Request;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What HTTP rules cost, against the same application with the starter off. The argument is {@code mvc} or {@code
 * webflux} for one web stack, or {@code short} for the main rows of Spring MVC. With none, it runs both stacks.
 */
public final class Rules {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int CONNECTIONS = 8;
    private static final int WARM_UP_SECONDS = 30;
    private static final int MANY_CALLERS = 1_000_000;
    private static final int LIST_ENTRIES = 10_000;

    /** Of Tomcat's 200 threads, so that the rest can still answer. */
    private static final int HANGING_THREADS = 190;

    private static final String LIMITED = "RateLimit: ";
    private static final String SHED = "Resilience-Shed: ";

    private final Servers servers;
    private final Rounds rounds = new Rounds(CONNECTIONS, false);
    private final List<Socket> hanging = new ArrayList<>();

    private Rules(Servers servers) {
        this.servers = servers;
    }

    public static void main(String[] args) throws Exception {
        for (String part : args.length == 0 ? List.of("mvc", "webflux") : List.of(args)) {
            if (!List.of("short", "mvc", "webflux").contains(part)) {
                throw new IllegalArgumentException("\"" + part + "\" is none of short, mvc and webflux");
            }
            boolean reactive = part.equals("webflux");
            try (Servers servers = new Servers(reactive)) {
                new Rules(servers).run(reactive, !part.equals("short"));
            }
        }
    }

    private void run(boolean reactive, boolean all) throws Exception {
        int off = servers.start(List.of("enabled=false"));
        int layered = servers.start(layered(true));
        Requests bare = Requests.served(off, "", 1);
        try (rounds) {
            int second = servers.start(List.of("enabled=false"));
            rounds.add("The starter off on both sides", Requests.served(second, "", 1), bare);
            rounds.add("5 of 200 rules match", Requests.served(layered, LIMITED, 1), bare);
            if (all) {
                addServed(bare, layered, reactive);
            }
            addRefused("Refused by a rule", spent(layered, "/spent"), bare);
            if (!reactive) {
                addShed(bare, all);
            }
            if (all) {
                int limited = servers.start(List.of("--limited=true"));
                rounds.add(
                        "Refused by an annotation, against an exception handler",
                        spent(limited, "/annotated"),
                        Requests.refused(off, "/throws", ""));
            }
            rounds.run(WARM_UP_SECONDS);
            rounds.run(all ? 60 : 40);
            rounds.printTable(reactive ? "WebFlux on Netty" : "Spring MVC on Tomcat");
        } finally {
            Servers.Hanging.RELEASED.release(hanging.size());
            for (Socket socket : hanging) {
                socket.close();
            }
        }
        if (all && !reactive) {
            tenants(layered);
        }
    }

    private void addServed(Requests bare, int layered, boolean reactive) {
        rounds.add(
                "The same, a million callers",
                Requests.served(layered, LIMITED, MANY_CALLERS),
                Requests.served(bare.port(), "", MANY_CALLERS));
        String encoded = "/api/shop/orders/ann%40example.com";
        rounds.add(
                "The same, one caller, a path with an escape",
                new Requests(layered, encoded, 200, LIMITED, 1),
                new Requests(bare.port(), encoded, 200, "", 1));
        if (reactive) { // There a resolver runs on another thread.
            rounds.add("The same, one caller, no CallerResolver", limitedBy(layered(false)), bare);
        } else {
            Requests fields = limitedBy(List.of("enabled=false", "--fields=true"));
            rounds.add("A bare filter that only sets the RateLimit fields", fields, bare);
        }
        rounds.add("No rule", Requests.served(servers.start(List.of()), "", 1), bare);
        List<String> api = List.of("/api/**");
        rounds.add("1 rule", limitedBy(rules(1, api, List.of("ip"))), bare);
        rounds.add("1 of 500 rules matches", limitedBy(rules(500, api, List.of("ip"))), bare);
        List<String> lists = rules(1, api, List.of("ip"));
        lists.add("http.trusted-proxies=127.0.0.1");
        lists.add("http.deny=" + list(i -> "ip:172.16." + i / 256 + "." + i % 256));
        lists.add("http.allow=" + list(i -> "ip:126." + i / 256 + "." + i % 256 + ".0/24"));
        rounds.add("1 rule, two lists of 10,000", limitedBy(lists), bare);
    }

    private Requests limitedBy(List<String> settings) {
        return Requests.served(servers.start(settings), LIMITED, 1);
    }

    private static String list(IntFunction<String> entry) {
        return IntStream.range(0, LIST_ENTRIES).mapToObj(entry).collect(Collectors.joining(","));
    }

    private void addRefused(String name, Requests refused, Requests bare) {
        rounds.add(name + ", against a served request", refused, bare);
        rounds.add(
                name + ", against a filter that only sets 429",
                refused,
                Requests.refused(bare.port(), Servers.BARE_STATUS, ""));
        rounds.add(
                name + ", against a filter that sends a whole refusal",
                refused,
                Requests.refused(bare.port(), Servers.BARE_REPLY, LIMITED));
    }

    /** Takes the one permit of the path's limit. */
    private static Requests spent(int port, String path) throws IOException {
        new Requests(port, path, 200, LIMITED, 1).send(System.nanoTime());
        return Requests.refused(port, path, LIMITED);
    }

    /** Fills a server's threads with P2 work that hangs, and waits until that is no longer taken for a burst. */
    private void addShed(Requests bare, boolean all) throws Exception {
        int port = servers.start(
                List.of("--hanging=true", "http.rules.hanging.path=/hanging/rule", "http.rules.hanging.priority=P2"));
        List<Requests> routes = Stream.of("/hanging/rule", "/hanging/feature")
                .map(path -> Requests.refused(port, path, SHED))
                .toList();
        for (int i = 0; i < HANGING_THREADS; i++) {
            Requests route = routes.get(i % routes.size());
            hanging.add(route.connect());
            hanging.get(i).getOutputStream().write(route.next());
            if (!Servers.Hanging.ENTERED.tryAcquire(30, TimeUnit.SECONDS)) {
                throw new IOException("Only " + i + " requests reached the handler that hangs");
            }
        }
        Thread.sleep(1000);
        addRefused("Shed at a rule", routes.get(0), bare);
        if (all) {
            rounds.add("Shed for a feature, against a served request", routes.get(1), bare);
        }
    }

    /** Five rules match the served path, each with a limit of its own, and one gives it a priority. */
    private static List<String> layered(boolean perUser) {
        List<String> all = rules(
                200,
                List.of(
                        "/api/**",
                        "/api/shop/**",
                        "/api/*/orders/**",
                        "/api/shop/orders/**",
                        "/api/shop/orders/{id}",
                        "/spent/**",
                        "/tenants"),
                List.of("route", "ip", perUser ? "user" : "ip", "tenant", "header:X-Key", "ip", "tenant"));
        all.addAll(List.of(
                "--resolver=" + perUser,
                "http.tenant=header:X-Tenant",
                "http.trusted-peers=127.0.0.1",
                "http.trusted-proxies=127.0.0.1",
                "http.rules.r4.priority=P0"));
        return all;
    }

    /** The rules beyond these paths are for other services. */
    private static List<String> rules(int count, List<String> paths, List<String> keys) {
        List<String> all = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            all.add("http.rules.r" + i + ".path="
                    + (i < paths.size() ? paths.get(i) : "/api/service" + i + "/items/{id}"));
            all.add("http.rules.r" + i + ".limits=l" + i);
            all.add("rate-limits.l" + i + ".rate=" + (i == 5 ? "1/h" : i == 6 ? "100/s" : "1000000/s"));
            all.add("rate-limits.l" + i + ".per=" + keys.get(i % keys.size()));
        }
        return all;
    }

    /** Ten tenants stay at half their limit of 100/s, while one sends 50 times its own. */
    private static void tenants(int port) throws IOException {
        Results results = new Generator(new InetSocketAddress(LOOPBACK, port), 1)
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
}
