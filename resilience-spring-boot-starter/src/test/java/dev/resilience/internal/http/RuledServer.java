package dev.resilience.internal.http;

import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A server with the rules of http-rules.yml. The test is a trusted proxy and peer, so that it can play many callers. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RuledServer {
    static final String ORIGIN = "https://shop.example";
    static final List<UserDetails> USERS = Stream.of("ann", "bob", "cy", "dee", "eve", "spammer", "vip")
            .map(name -> User.withUsername(name).password("{noop}secret").build())
            .toList();

    private final AtomicInteger addresses = new AtomicInteger();

    /** Netty servers share their event loops, so none is closed while another is in use. */
    final List<Server> running = new ArrayList<>();

    Server server;

    abstract Server start(String... properties);

    @BeforeAll
    void startServer() {
        server = start("spring.config.import=classpath:http-rules.yml");
        server.get("/open"); // A cold server could outlast a rule's timeout.
    }

    @AfterAll
    void stopServer() {
        running.forEach(Server::close);
        server.close();
    }

    @RestController
    static class Api {
        static final AtomicInteger calls = new AtomicInteger();

        @CrossOrigin(ORIGIN)
        @RequestMapping({"/ip/**", "/user", "/layered", "/tenant", "/key", "/post", "/open", "/canary", "/shadow"})
        String plain() {
            return "call " + calls.incrementAndGet();
        }

        @GetMapping("/async")
        CompletableFuture<String> async() {
            return CompletableFuture.supplyAsync(
                    () -> "later", CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS));
        }

        @GetMapping("/annotated")
        @RateLimited(name = "annotated", rate = "1/h", per = "ip")
        Mono<String> annotated() {
            return Mono.just("ok");
        }

        @GetMapping({"/timed/never", "/never"})
        @CircuitBreaker(name = "partner", window = "1")
        Mono<String> never() {
            calls.incrementAndGet();
            return Mono.never();
        }

        @GetMapping({"/timed/hang", "/timed/long/hang"})
        Mono<String> hang() {
            return Mono.delay(Duration.ofMillis(1500)).thenReturn("late");
        }

        @GetMapping(path = "/timed/stream", produces = "text/event-stream")
        Flux<String> stream() {
            return Flux.just("first")
                    .concatWith(Mono.delay(Duration.ofMillis(1200)).thenReturn("last"));
        }
    }

    String newAddress() {
        return "198.51.100." + addresses.incrementAndGet();
    }

    HttpRequest.Builder from(String address, String path) {
        return server.request(path).header("X-Forwarded-For", address);
    }

    static String login(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(StandardCharsets.UTF_8));
    }

    HttpRequest.Builder as(String user, String address, String path) {
        return from(address, path).header("Authorization", login(user, "secret"));
    }

    int status(HttpRequest.Builder request) {
        return server.send(request).statusCode();
    }

    List<Integer> statuses(int times, HttpRequest.Builder request) {
        return IntStream.range(0, times).mapToObj(i -> status(request)).toList();
    }
}
