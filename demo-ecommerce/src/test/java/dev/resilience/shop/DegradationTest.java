package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.core.Resilience;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import tools.jackson.databind.JsonNode;

class DegradationTest extends RunningShop {
    @Test
    void noFallbackTouchesTheDatabase(@Autowired DataSource pool) throws SQLException {
        Visitor shopper = newShopper();
        operate("degradation", "{\"level\":\"P2\"}");
        List<Connection> held = new ArrayList<>();
        try {
            // With the whole pool held, a fallback that asked for a connection could not answer.
            while (held.size() < pool.unwrap(HikariDataSource.class).getMaximumPoolSize()) {
                held.add(pool.getConnection());
            }

            assertThat(degraded(shopper.get("/api/products/1/comments"), "comments")
                            .path("comments"))
                    .hasSize(5);
            assertThat(degraded(shopper.get("/api/products/10/comments"), "comments")
                            .path("notice")
                            .asString())
                    .contains("paused");
            assertThat(degraded(shopper.get("/api/recommendations"), "recommendations")
                            .path("products"))
                    .hasSize(10);
            assertThat(degraded(shopper.get("/api/products/1/stock"), "live-stock")
                            .path("stock")
                            .asString())
                    .isEqualTo("In stock");
            assertThat(degraded(shopper.get("/api/products/1/also-like"), "also-like"))
                    .isEmpty();
            assertThat(degraded(shopper.get("/api/recently-viewed"), "recently-viewed"))
                    .isEmpty();
            assertThat(degraded(shopper.post("/api/products/1/views", ""), "behaviour-tracking"))
                    .hasToString("{\"recorded\":false}");
            operate("degradation", "{\"level\":\"none\"}");
        } finally {
            for (Connection connection : held) {
                connection.close();
            }
        }
    }

    @Test
    void withNoConnectionToBeHadCallsEndAtTheirTimeouts(@Autowired DataSource pool, @Autowired Resilience guards)
            throws SQLException {
        Visitor shopper = newShopper();
        List<Connection> held = new ArrayList<>();
        try {
            while (held.size() < pool.unwrap(HikariDataSource.class).getMaximumPoolSize()) {
                held.add(pool.getConnection());
            }
            guards.change("timeouts.reads.duration", "100ms");
            guards.change("timeouts.writes.duration", "500ms");
            degraded(shopper.get("/api/products/1/stock"), "live-stock");
            assertThat(shopper.get("/api/products/1").status()).isEqualTo(504);
            assertThat(shopper.post("/api/orders", "").status()).isEqualTo(504);
        } finally {
            guards.reset("timeouts.reads.duration");
            guards.reset("timeouts.writes.duration");
            for (Connection connection : held) {
                connection.close();
            }
        }
        assertThat(shopper.get("/api/orders").json()).isEmpty();
    }

    @Test
    void lastPicksAreServedOnlyToTheirOwnShopper() {
        Visitor regular = newShopper();
        JsonNode picks = await().until(
                        () -> regular.get("/api/recommendations"),
                        reply -> reply.json().path("personal").asBoolean())
                .json();

        operate("degradation/recommendations", "{\"state\":\"off\"}");

        assertThat(degraded(regular.get("/api/recommendations"), "recommendations"))
                .isEqualTo(picks);
        assertThat(newShopper().get("/api/recommendations").text("personal")).isEqualTo("false");
    }

    @Test
    void readOnlyModeStopsCommentsWhilePaymentGoesOn() {
        Visitor shopper = newShopper();
        operate("degradation", "{\"readOnly\":\"P2\"}");

        assertThat(shopper.post("/api/products/1/comments", "{\"text\":\"Hello\"}")
                        .status())
                .isEqualTo(503);
        assertThat(shopper.get("/api/products/1/comments").degraded()).isEmpty();
        long id = shopper.order();
        shopper.pay(id);
        awaitPaid(shopper, id);
    }

    @Test
    void aShopperWhoOrdersTooOftenIsRefusedAndOthersAreNot() {
        Visitor eager = newShopper();

        long allowed = IntStream.range(0, 1000)
                .takeWhile(n -> eager.post("/api/orders", "").status() != 429)
                .count();

        // Sixty, and one more for each second that they took.
        assertThat(allowed).isBetween(60L, 120L);
        assertThat(newShopper().order()).isPositive();
    }

    private static JsonNode degraded(Visitor.Reply reply, String feature) {
        assertThat(reply.status()).as(reply.body()).isEqualTo(200);
        assertThat(reply.degraded()).isEqualTo(feature);
        return reply.json();
    }
}
