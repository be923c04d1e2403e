package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

/** The whole shop on a free port, with pauses short enough to wait for. Each test takes shoppers of its own. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {
            "shop.shoppers=500",
            "shop.password-cost=4",
            "resilience.rate-limits.logins.rate=1000/s",
            "shop.reconcile-after=200ms",
            "shop.ship-after=1h",
            "resilience.rate-limits.carts-per-product.rate=10000/s",
            "resilience.rate-limits.carts-per-user.rate=10000/s",
            // A busy machine must not change what these tests see.
            "resilience.shedding.mode=off",
            "resilience.timeouts.reads.duration=10s",
            "resilience.timeouts.writes.duration=10s",
            "resilience.timeouts.recommendations.duration=10s",
            "resilience.http.rules.payment.timeout=30s",
            "resilience.timeouts.payment.duration=1s",
            "resilience.circuit-breakers.payment.open-for=1s",
            "resilience.circuit-breakers.recommender.open-for=2s"
        })
abstract class RunningShop {
    private static final AtomicInteger lastShopper = new AtomicInteger(100);

    @LocalServerPort
    int port;

    @Autowired
    JdbcClient jdbc;

    /** The test classes share one shop, and some of them sell a product out. */
    @BeforeEach
    void restock() {
        jdbc.sql("update stock set available = 500").update();
    }

    @AfterEach
    void resetSwitches() {
        operate("degradation", "{\"level\":\"none\"}");
        operate("degradation", "{\"readOnly\":\"none\"}");
        operate("degradation/recommendations", "{\"state\":\"auto\"}");
        operate("partners/gateway", "{\"delay\":\"0\",\"failing\":false,\"rejecting\":false,\"declining\":false}");
        operate("partners/recommender", "{\"delay\":\"0\",\"failing\":false}");
    }

    static String newName() {
        return "shopper" + lastShopper.incrementAndGet();
    }

    Visitor newShopper() {
        var shopper = new Visitor(port);
        assertThat(shopper.logIn(newName(), "demo").status()).isEqualTo(204);
        return shopper;
    }

    void operate(String endpoint, String json) {
        Visitor.Reply reply = new Visitor(port).postWithBasic("operator:operator", "/actuator/" + endpoint, json);
        assertThat(reply.status()).as(reply.body()).isBetween(200, 204);
    }

    String breaker(String name) {
        return new Visitor(port)
                .getAsOperator("/actuator/resilience/circuit-breakers/" + name)
                .text("state");
    }

    /** How many calls of a feature have ended in each way. */
    JsonNode counts(String feature) {
        return new Visitor(port)
                .getAsOperator("/actuator/degradation/" + feature)
                .json()
                .required("counts");
    }

    static void awaitPaid(Visitor shopper, long orderId) {
        await().atMost(Duration.ofSeconds(30))
                .until(() -> shopper.get("/api/orders/" + orderId + "/payment")
                        .text("status")
                        .equals("PAID"));
    }
}
