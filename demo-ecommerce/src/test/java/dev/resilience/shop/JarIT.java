package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.load.ServerProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The packaged shop, started as a user would start it. */
class JarIT {
    private static final List<String> SETTINGS = List.of(
            "--shop.password-cost=4",
            "--shop.reconcile-after=200ms",
            "--shop.pay-within=1s",
            "--shop.ship-after=0s",
            "--resilience.timeouts.reads.duration=10s",
            "--resilience.timeouts.writes.duration=10s",
            "--resilience.timeouts.payment.duration=500ms",
            "--resilience.circuit-breakers.payment.open-for=500ms");

    @Test
    void theJarHoldsOneFlashSaleAtATimeAndItsBooksBalanceAfterGatewayFaults() throws Exception {
        Path jar = Path.of(System.getProperty("jar"));
        try (var shop =
                new ServerProcess(List.of("-XX:TieredStopAtLevel=1"), jar, SETTINGS, jar.resolveSibling("jar.log"))) {
            var operator = new Visitor(shop.address().getPort());
            assertThat(operator.get("/index.html").status()).isEqualTo(200);
            assertThat(post(operator, "flashsale", "{\"seconds\":2}")).isEqualTo(202);
            assertThat(post(operator, "flashsale", "{\"seconds\":2}")).isEqualTo(409);

            awaitPhase(operator, "surge|over|failed");
            assertThat(post(operator, "partners/gateway", "{\"delay\":\"1s\"}")).isEqualTo(200);
            JsonNode sale = awaitPhase(operator, "over|failed");
            assertThat(post(operator, "partners/gateway", "{\"delay\":\"0\"}")).isEqualTo(200);

            assertThat(sale.path("phase").asString()).as("%s", sale).isEqualTo("over");
            assertThat(sale.path("counts").propertyNames()).containsExactly("P0", "P1", "P2", "P3");
            assertThat(sale.at("/purchases/hot/begun").asInt())
                    .isLessThan(sale.at("/purchases/hot/tried").asInt() / 2);
            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
                JsonNode books = operator.getAsOperator("/actuator/books").json();
                assertThat(List.of("pendingOrders", "unpaidOrders", "parcelsWaiting"))
                        .allSatisfy(open -> assertThat(books.required(open).asInt())
                                .as("%s", books)
                                .isZero());
                assertThat(books.required("paidOrders"))
                        .isEqualTo(books.path("charges"))
                        .isEqualTo(books.path("parcelsShipped"));
                assertThat(books.path("charges").asInt()).isPositive();
                assertThat(books.required("paidCents")).isEqualTo(books.path("chargedCents"));
                assertThat(books.required("stockSold")).isEqualTo(books.path("stockOrdered"));
            });
        }
    }

    private static int post(Visitor operator, String endpoint, String json) {
        return operator.postWithBasic("operator:operator", "/actuator/" + endpoint, json)
                .status();
    }

    private static JsonNode awaitPhase(Visitor operator, String phases) {
        return await().atMost(Duration.ofMinutes(2))
                .until(
                        () -> operator.getAsOperator("/actuator/flashsale").json(),
                        sale -> sale.path("phase").asString().matches(phases));
    }
}
