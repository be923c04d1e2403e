package dev.resilience.internal.httpclient;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Resilience;
import dev.resilience.testing.ThrowawayPostgres;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** A gateway, an order service, a stock service and its query, at 10 s, 8 s, 6 s and 5 s scaled to two fifths. */
class ThreeServersTest {
    @RegisterExtension
    static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    private static final List<String> LEFT = new CopyOnWriteArrayList<>();

    @RestController
    static class Relay {
        private final RestClient next;
        private final String name;

        Relay(RestClient.Builder builder, @Value("${next}") String url, @Value("${name}") String name) {
            this.next = builder.baseUrl(url).build();
            this.name = name;
        }

        @GetMapping("/guarded/{seconds}")
        @CircuitBreaker(window = "1")
        public String guarded(@PathVariable int seconds) {
            return next.get()
                    .uri((name.equals("gateway") ? "/guarded/" : "/sleep/") + seconds)
                    .retrieve()
                    .body(String.class);
        }

        @GetMapping("/sleep/{seconds}")
        ResponseEntity<String> relay(@PathVariable int seconds) {
            return noting(
                    name,
                    () -> next.get()
                            .uri("/sleep/" + seconds)
                            .exchange((request, reply) ->
                                    ResponseEntity.status(reply.getStatusCode()).body(reply.bodyTo(String.class))));
        }
    }

    @RestController
    static class Stock {
        private final JdbcTemplate jdbc;

        Stock(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @GetMapping("/sleep/{seconds}")
        @Timeout(name = "query", value = "2s")
        public String query(@PathVariable int seconds) {
            return noting("stock", () -> jdbc.queryForObject("select 'ok' from pg_sleep(?)", String.class, seconds));
        }
    }

    private static <T> T noting(String name, Supplier<T> handler) {
        try {
            return handler.get();
        } finally {
            LEFT.add(name);
        }
    }

    private static Server server(Class<?> controller, String name, String timeout, Server next) {
        return new Server(
                WebApplicationType.SERVLET,
                List.of(controller),
                "name=" + name,
                next == null
                        ? "spring.datasource.url=" + postgres.url()
                        : "next=" + next.request("").build().uri(),
                "spring.datasource.username=shop",
                "spring.http.clients.imperative.factory=jdk",
                "resilience.http.trusted-peers=127.0.0.1",
                "resilience.http.propagate-to=127.0.0.1",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.timeout=" + timeout);
    }

    @Test
    void whenTheQueryHangsTheInnermostGivesUpFirstAndEverythingIsFree() {
        try (Server stock = server(Stock.class, "stock", "2400ms", null);
                Server orders = server(Relay.class, "orders", "3200ms", stock);
                Server gateway = server(Relay.class, "gateway", "4s", orders)) {
            for (Server cold : List.of(stock, orders, gateway)) {
                await().atMost(Duration.ofSeconds(60))
                        .until(() -> cold.get("/sleep/0").body().equals("ok"));
            }
            stock.send(stock.request("/sleep/0").header("Resilience-Timeout-Ms", "0")); // Loads what a 504 needs.

            assertThat(hang(gateway, "60000", stock)).contains("query");
            assertThat(LEFT).containsExactly("stock", "orders", "gateway");

            // A caller with less time is heard all the way down: the query's own timeout is now far off.
            stock.bean(Resilience.class).change("timeouts.query.duration", "10m");
            stock.bean(Resilience.class).change("timeouts.http-all.duration", "10m");
            assertThat(hang(gateway, "1500", stock)).contains("caller");

            // Nor is its haste held against any service on the way.
            assertThat(gateway.send(gateway.request("/guarded/600").header("Resilience-Timeout-Ms", "1500"))
                            .statusCode())
                    .isEqualTo(504);
            assertThat(gateway.get("/guarded/0").body()).isEqualTo("ok");
        }
    }

    private static String hang(Server gateway, String millis, Server stock) {
        LEFT.clear();
        HttpResponse<String> reply =
                gateway.send(gateway.request("/sleep/600").header("Resilience-Timeout-Ms", millis));
        assertThat(reply.statusCode()).isEqualTo(504);
        await().until(() -> LEFT.size() == 3);
        assertThat(stock.bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
                .isZero();
        assertThat(stock.bean(JdbcTemplate.class)
                        .queryForList("select query from pg_stat_activity where wait_event = 'PgSleep'"))
                .isEmpty();
        return reply.body();
    }
}
