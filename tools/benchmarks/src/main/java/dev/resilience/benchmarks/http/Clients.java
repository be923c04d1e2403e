package dev.resilience.benchmarks.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Priority;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/**
 * What the starter adds to an outgoing request: outside any guard, and in a method with a priority, a breaker and a
 * timeout, whose headers are sent along. One thread calls a minimal server on a loopback port, whose CPU time counts too.
 */
public final class Clients {
    private static final String PLAIN = "plain";
    private static final String TIMED = "timed";

    private final ConfigurableApplicationContext context;
    private final Rounds rounds;
    private final URI uri;

    private Clients(ConfigurableApplicationContext context, Rounds rounds, URI uri) {
        this.context = context;
        this.rounds = rounds;
        this.uri = uri;
    }

    @EnableAutoConfiguration
    static class App {
        @Bean
        @Scope("prototype")
        RestClient.Builder restClients() {
            return RestClient.builder();
        }

        @Bean
        WebClient.Builder webClients() {
            return WebClient.builder();
        }

        @Degradable(name = "blocking", priority = Priority.P1)
        @CircuitBreaker(name = "blocking")
        @Timeout(name = "blocking", duration = "10s")
        public @Nullable String guard(Supplier<@Nullable String> request) {
            return request.get();
        }

        @Degradable(name = "reactive", priority = Priority.P1)
        @CircuitBreaker(name = "reactive")
        @Timeout(name = "reactive", duration = "10s")
        public Mono<String> guard(Mono<String> request) {
            return request;
        }
    }

    public static void main(String[] args) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                ConfigurableApplicationContext context = SpringApplication.run(
                        App.class,
                        "--spring.main.web-application-type=none",
                        "--spring.main.banner-mode=off",
                        "--logging.level.root=error",
                        "--resilience.http.propagate-to=127.0.0.1");
                Rounds rounds = new Rounds(1, true)) {
            inBackground(() -> accept(server));
            URI uri = URI.create("http://127.0.0.1:" + server.getLocalPort() + "/orders/42");
            Clients clients = new Clients(context, rounds, uri);
            clients.addBlocking("Apache", new HttpComponentsClientHttpRequestFactory());
            clients.addBlocking("the JDK's client", new JdkClientHttpRequestFactory());
            clients.addBlocking("HttpURLConnection", new SimpleClientHttpRequestFactory());
            clients.addReactive();
            rounds.run(25);
            rounds.run(20);
            rounds.printTable("Client");
        }
    }

    private void addBlocking(String library, ClientHttpRequestFactory factory) {
        RestClient bare = RestClient.builder().requestFactory(factory).build();
        RestClient ours = context.getBean(RestClient.Builder.class)
                .requestFactory(factory)
                .build();
        Supplier<@Nullable String> request =
                () -> ours.get().uri(uri).retrieve().body(String.class);
        App app = context.getBean(App.class);
        add(
                "RestClient on " + library,
                load(PLAIN, () -> bare.get().uri(uri).retrieve().body(String.class)),
                load(PLAIN, request),
                load(TIMED, () -> app.guard(request)));
    }

    private void addReactive() {
        WebClient bare = WebClient.create();
        WebClient ours = context.getBean(WebClient.Builder.class).build();
        Supplier<Mono<String>> request = () -> ours.get().uri(uri).retrieve().bodyToMono(String.class);
        App app = context.getBean(App.class);
        add(
                "WebClient on Reactor Netty",
                load(
                        PLAIN,
                        () -> bare.get()
                                .uri(uri)
                                .retrieve()
                                .bodyToMono(String.class)
                                .block()),
                load(PLAIN, () -> request.get().block()),
                load(TIMED, () -> app.guard(request.get()).block()));
    }

    private void add(String client, Rounds.Load bare, Rounds.Load unguarded, Rounds.Load guarded) {
        rounds.add(client + ", outside a guard", unguarded, bare);
        rounds.add(client + ", guarded", guarded, bare);
    }

    private static Rounds.Load load(String expected, Supplier<@Nullable String> request) {
        return endNanos -> {
            int sent = 0;
            do {
                String body = request.get();
                if (!expected.equals(body)) {
                    throw new IOException("Expected " + expected + " but got " + body);
                }
                sent++;
            } while (System.nanoTime() < endNanos);
            return sent;
        };
    }

    private static void inBackground(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    private static void accept(ServerSocket server) {
        try {
            while (true) {
                Socket socket = server.accept();
                inBackground(() -> answer(socket));
            }
        } catch (IOException closed) {
            // The run has ended.
        }
    }

    /** The body of each reply says whether its request had a deadline. */
    private static void answer(Socket socket) {
        try (socket) {
            BufferedReader lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            String body = PLAIN;
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith("Resilience-Timeout-Ms")) {
                    body = TIMED;
                } else if (line.isEmpty()) {
                    socket.getOutputStream()
                            .write(("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: " + body.length()
                                            + "\r\n\r\n" + body)
                                    .getBytes(ISO_8859_1));
                    body = PLAIN;
                }
            }
        } catch (IOException closed) {
            // The client has dropped the connection, and opens another if it needs one.
        }
    }
}
