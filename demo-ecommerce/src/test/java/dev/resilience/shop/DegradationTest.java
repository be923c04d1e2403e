package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.core.Resilience;
import dev.resilience.demo.partners.FakeGateway;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import tools.jackson.databind.JsonNode;

class DegradationTest extends RunningShop {
    private static final String EMPTY_CART = "{\"lines\":[],\"totalCents\":0}";

    @Autowired
    DataSource pool;

    @Autowired
    Resilience guards;

    @Test
    void noFallbackTouchesTheDatabase() throws SQLException {
        Visitor shopper = newShopper();
        operate("degradation", "{\"level\":\"P2\"}");

        withThePoolTaken(() -> {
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
        });
    }

    @Test
    void withNoFreeConnectionCallsEndAtTheirTimeouts() throws SQLException {
        Visitor shopper = newShopper();
        try {
            withThePoolTaken(() -> {
                guards.change("timeouts.reads.duration", "100ms");
                guards.change("timeouts.writes.duration", "500ms");
                degraded(shopper.get("/api/products/1/stock"), "live-stock");
                assertThat(shopper.get("/api/products/1").status()).isEqualTo(504);
                assertThat(shopper.post("/api/orders", EMPTY_CART).status()).isEqualTo(504);
            });
        } finally {
            guards.reset("timeouts.reads.duration");
            guards.reset("timeouts.writes.duration");
        }
        assertThat(shopper.get("/api/orders").json().path("orders")).isEmpty();
    }

    @Test
    void aChargeThatCannotBeRecordedIsPendingAndNotAnError(@Autowired FakeGateway gateway) throws SQLException {
        Visitor shopper = newShopper();
        long id = shopper.order();
        guards.change("timeouts.payment.duration", "10s");
        operate("partners/gateway", "{\"delay\":\"1500ms\"}");
        var click = CompletableFuture.supplyAsync(() -> shopper.pay(id));
        try {
            await().until(() -> gateway.charges().stream().anyMatch(charge -> charge.orderId() == id));
            withThePoolTaken(() -> {
                guards.change("timeouts.writes.duration", "100ms");
                assertThat(click.join().status()).isEqualTo(202);
            });
        } finally {
            guards.reset("timeouts.writes.duration");
            guards.reset("timeouts.payment.duration");
        }
        resetSwitches();
        awaitPaid(shopper, id);
        assertThat(gateway.charges())
                .filteredOn(charge -> charge.orderId() == id)
                .hasSize(1);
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
                .takeWhile(n -> eager.post("/api/orders", EMPTY_CART).status() != 429)
                .count();

        // Sixty, and one more for each second that they took.
        assertThat(allowed).isBetween(60L, 120L);
        assertThat(newShopper().order()).isPositive();
    }

    @Test
    void atLevelP1AnUnpaidOrderIsSeenAndPaid() {
        Visitor shopper = newShopper();
        operate("degradation", "{\"level\":\"P1\"}");
        long id = shopper.order();

        assertThat(shopper.get("/api/orders").status()).isEqualTo(503);
        JsonNode open = shopper.get("/api/orders/open").json();
        assertThat(open.findValuesAsString("id")).containsExactly("" + id);
        assertThat(open.at("/0/secondsLeft").asInt()).isBetween(240, 300);
        assertThat(newShopper().get("/api/orders/open").json()).isEmpty();

        shopper.pay(id);
        awaitPaid(shopper, id);
        assertThat(shopper.get("/api/orders/open").json()).isEmpty();
    }

    @Test
    void theStatusNamesWhatIsOffAndWhatIsReadOnly() {
        var guest = new Visitor(port);
        await().untilAsserted(() ->
                assertThat(guest.get("/api/status").body()).contains("\"off\":[],\"readOnly\":[],\"shedding\":false"));

        operate("degradation", "{\"level\":\"P3\",\"readOnly\":\"all\"}");
        operate("degradation/recommendations", "{\"state\":\"off\"}");

        JsonNode status = await().until(
                        () -> guest.get("/api/status").json(),
                        now -> now.path("off").size() >= 4);
        assertThat(status.path("off").valueStream().map(JsonNode::asString))
                .containsExactly("also-like", "behaviour-tracking", "recently-viewed", "recommendations");
        assertThat(status.path("readOnly").valueStream().map(JsonNode::asString))
                .contains("cart", "checkout", "comments", "payment", "refund-requests")
                .doesNotContain("catalog", "order-history");
    }

    @Test
    void aSoldOutProductSaysSoAlsoWhileLiveStockIsOff() {
        var guest = new Visitor(port);
        jdbc.sql("update stock set available = 0 where product_id = 7").update();

        assertThat(guest.get("/api/products/7/page").text("soldOut")).isEqualTo("true");
        await().until(() ->
                guest.get("/api/status").json().path("soldOut").valueStream().anyMatch(id -> id.asInt() == 7));

        operate("degradation", "{\"level\":\"P2\"}");
        assertThat(guest.get("/api/products/7/page").text("stock")).isEqualTo("Sold out");
        assertThat(guest.get("/api/products/6/page").text("soldOut")).isEqualTo("false");
    }

    @Test
    void oneShopperCannotUseUpTheLimitOfAHotProduct() {
        Visitor greedy = newShopper();
        Visitor other = newShopper();
        // The bursts stay as the shop has them, but nothing refills during the test.
        guards.change("rate-limits.carts-per-product.overrides.6", "10/h");
        guards.change("rate-limits.carts-per-user.rate", "1/h");
        try {
            assertThat(IntStream.range(0, 20).map(n -> greedy.putInCart(6, 1).status()))
                    .startsWith(200)
                    .endsWith(429);

            assertThat(other.putInCart(6, 1).status()).isEqualTo(200);
        } finally {
            guards.reset("rate-limits.carts-per-product.overrides.6");
            guards.reset("rate-limits.carts-per-user.rate");
        }
    }

    @Test
    void aHotProductTurnsAwayNewcomersButNotOtherProductsNorAPurchaseThatHasBegun() {
        Visitor first = newShopper();
        Visitor late = newShopper();
        guards.change("rate-limits.carts-per-product.overrides.9", "1/h");
        try {
            assertThat(first.putInCart(9, 3).status()).isEqualTo(200);
            JsonNode cartCounts = counts("cart");

            assertThat(late.putInCart(9, 1).status()).isEqualTo(429);
            assertThat(counts("cart")).as("the core path refused nobody").isEqualTo(cartCounts);
            assertThat(late.reduceInCart(9, 1).json().path("lines")).isEmpty();
            assertThat(first.reduceInCart(9, 2).text("totalCents")).isEqualTo("15800");
            assertThat(late.order()).isPositive();

            long id = first.placeOrder().json().path("id").asLong();
            first.pay(id);
            awaitPaid(first, id);
        } finally {
            guards.reset("rate-limits.carts-per-product.overrides.9");
        }
    }

    @Test
    void theRecommendersBreakerOpensAndClosesWithNoVisitor() {
        operate("partners/recommender", "{\"failing\":true}");
        await().atMost(Duration.ofSeconds(30))
                .until(() -> breaker("recommender").equals("open"));

        operate("partners/recommender", "{\"failing\":false}");
        await().atMost(Duration.ofSeconds(30))
                .until(() -> breaker("recommender").equals("closed"));
    }

    /** Runs the steps while no connection is free. */
    private void withThePoolTaken(Runnable steps) throws SQLException {
        List<Connection> held = new ArrayList<>();
        try {
            while (held.size() < pool.unwrap(HikariDataSource.class).getMaximumPoolSize()) {
                held.add(pool.getConnection());
            }
            steps.run();
        } finally {
            for (Connection connection : held) {
                connection.close();
            }
        }
    }

    private static JsonNode degraded(Visitor.Reply reply, String feature) {
        assertThat(reply.status()).as(reply.body()).isEqualTo(200);
        assertThat(reply.degraded()).isEqualTo(feature);
        return reply.json();
    }
}
