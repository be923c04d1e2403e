package dev.resilience.internal.httpclient;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.overload.Queues;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** A shop that calls a stock service, at whose pool of one connection a queue stands. Both clocks are manual. */
@SuppressWarnings("removal") // Applications still use RestTemplate.
class SheddingPeerTest {
    private static final int CALLS = 200;
    private static final AtomicInteger arrived = new AtomicInteger();
    private static Server stock;
    private static Server shop;

    private final List<CompletableFuture<HttpResponse<String>>> queued = new ArrayList<>();
    private Connection held;

    @RestController
    static class Stock {
        private final JdbcTemplate jdbc;

        Stock(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @GetMapping("/items/{id}")
        String item() {
            arrived.incrementAndGet();
            return jdbc.queryForObject("select 'ok'", String.class);
        }

        @GetMapping("/labels/{id}")
        String label() {
            return "ok";
        }
    }

    @RestController
    static class Shop {
        private final RestClient rest;
        private final RestTemplate template;
        private final WebClient web;
        private final JdbcTemplate jdbc;
        private final String url;

        Shop(
                RestClient.Builder rest,
                RestTemplateBuilder template,
                WebClient.Builder web,
                JdbcTemplate jdbc,
                @Value("${next}") String url) {
            this.jdbc = jdbc;
            this.rest = rest.build();
            this.template = template.build();
            this.web = web.build();
            this.url = url;
        }

        @GetMapping("/browse/{client}/{route}/{id}")
        @Degradable(priority = Priority.P2, fallback = "describe")
        @CircuitBreaker(window = "1")
        @Retry(attempts = 2)
        public String browse(@PathVariable String client, @PathVariable String route, @PathVariable int id) {
            return fetch(client, "/" + route + "/" + id);
        }

        @GetMapping("/buy/{client}/{id}")
        @Degradable(priority = Priority.P0)
        public String buy(@PathVariable String client, @PathVariable int id) {
            return fetch(client, "/items/" + id);
        }

        @GetMapping("/bare/{id}")
        @Degradable(priority = Priority.P2)
        public String bare(@PathVariable int id) {
            return fetch("rest", "/items/" + id);
        }

        @GetMapping("/note/{id}")
        @Degradable(priority = Priority.P2)
        public String note(@PathVariable int id) {
            jdbc.update("insert into note values (?)", id);
            return fetch("rest", "/items/" + id);
        }

        private String fetch(String client, String path) {
            return switch (client) {
                case "rest" -> rest.get().uri(url + path).retrieve().body(String.class);
                case "template" -> template.getForObject(url + path, String.class);
                default ->
                    web.get()
                            .uri(url + path)
                            .retrieve()
                            .bodyToMono(String.class)
                            .block();
            };
        }

        String describe(String client, String route, int id, Throwable error) {
            if (error instanceof RestClientResponseException reply) {
                return describe(error, reply.getResponseHeaders(), reply.getResponseBodyAs(ProblemDetail.class));
            }
            WebClientResponseException reply = (WebClientResponseException) error;
            assertThat(reply.getRequest().getURI()).hasPath("/items/" + id);
            return describe(error, reply.getHeaders(), reply.getResponseBodyAs(ProblemDetail.class));
        }

        private static String describe(Throwable error, HttpHeaders headers, ProblemDetail problem) {
            return String.join(
                    " ",
                    error.getClass().getSimpleName(),
                    headers.getFirst("Resilience-Shed"),
                    headers.getFirst("Retry-After") == null ? "now" : "later",
                    String.valueOf(problem.getProperties().get("reason")));
        }
    }

    @BeforeAll
    static void start() {
        stock = new Server(
                WebApplicationType.SERVLET,
                List.of(Stock.class, ManualTime.class),
                "spring.datasource.hikari.maximum-pool-size=1",
                "resilience.http.trusted-peers=127.0.0.1",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.priority=P2");
        shop = new Server(
                WebApplicationType.SERVLET,
                List.of(Shop.class, ManualTime.class),
                "next=" + stock.request("").build().uri(),
                "spring.http.clients.imperative.factory=jdk",
                "logging.level.org.apache.catalina.core=off",
                "resilience.http.propagate-to=127.0.0.1");
        shop.bean(JdbcTemplate.class).execute("create table note(id int)");
    }

    @AfterAll
    static void stop() {
        shop.close();
        stock.close();
    }

    /** The first waiters make the queue stand, and the next take the few places that it keeps. */
    @BeforeEach
    void fillThePeer() throws SQLException {
        shop.bean(ManualTime.class).advance(Duration.ofMinutes(1));
        stock.bean(ManualTime.class).advance(Duration.ofMinutes(1));
        assertThat(stock.get("/items/0").body()).isEqualTo("ok");
        held = stock.bean(DataSource.class).getConnection();
        queueAtThePeer();
        stock.bean(ManualTime.class).advance(Duration.ofMillis(1100));
        assertThat(queued)
                .allSatisfy(reply -> assertThat(reply.join().statusCode()).isEqualTo(429));
        queued.clear();
        queueAtThePeer();
    }

    private void queueAtThePeer() {
        IntStream.range(0, 3).forEach(id -> queued.add(Queues.onNewThread(() -> stock.get("/items/" + id))));
        Queues.awaitWaiters(stock.bean(Engine.class), 3);
    }

    @AfterEach
    void freeThePeer() throws SQLException {
        held.close();
        assertThat(queued).allSatisfy(reply -> assertThat(reply.join().body()).isEqualTo("ok"));
    }

    /** Returns the distinct replies, and leaves in {@code arrived} how many requests reached the peer. */
    private static Set<String> replies(int calls, IntFunction<String> path) {
        arrived.set(0);
        return IntStream.range(0, calls)
                .mapToObj(id -> shop.get(path.apply(id)))
                .map(reply -> reply.statusCode() == 200 ? reply.body() : "status " + reply.statusCode())
                .collect(Collectors.toSet());
    }

    private static double refused() {
        return shop.bean(MeterRegistry.class)
                .get("resilience.shedding.throttled")
                .tag("outcome", "refused")
                .functionCounter()
                .count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"rest", "template", "web"})
    void onlyProbesOfTheShedRouteAndPriorityReachThePeerUntilItRecovers(String client) throws SQLException {
        double before = refused();
        // The fallback sees the same from the peer and from the throttle. Neither is retried, or opens the breaker.
        assertThat(replies(CALLS, id -> "/browse/" + client + "/items/" + id))
                .containsExactly("TooManyRequests P2 later overloaded");
        assertThat(arrived.get()).isBetween(5, CALLS / 4);
        assertThat(refused() - before).isEqualTo(CALLS - arrived.get());

        assertThat(replies(20, id -> "/browse/" + client + "/labels/" + id)).containsExactly("ok");

        // P0 is still sent, and joins the queue.
        IntStream.range(0, 5)
                .forEach(id -> queued.add(Queues.onNewThread(() -> shop.get("/buy/" + client + "/" + id))));
        Queues.awaitWaiters(stock.bean(Engine.class), queued.size());
        freeThePeer();
        shop.bean(ManualTime.class).advance(Duration.ofSeconds(1));
        assertThat(replies(20, id -> "/browse/" + client + "/items/" + id)).containsExactly("ok");
    }

    @Test
    void aRequestThatHasWrittenAlwaysReachesThePeer() {
        replies(60, id -> "/note/" + id);

        assertThat(arrived).hasValue(60);
    }

    @Test
    void aRefusalThatNobodyCatchesIsNoOverloadReplyOfOursJustAsThePeersIsNot() {
        assertThat(replies(60, id -> "/bare/" + id)).containsExactly("status 500");
        assertThat(arrived.get()).isLessThan(45);
    }
}
