package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.load.ServerProcess;
import dev.resilience.testing.Browser;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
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

    private static ServerProcess shop;
    private static Visitor operator;
    private static int secondStart;
    private static JsonNode sale;

    @BeforeAll
    static void holdASaleWithASlowGateway() throws Exception {
        Path jar = Path.of(System.getProperty("jar"));
        shop = new ServerProcess(List.of("-XX:TieredStopAtLevel=1"), jar, SETTINGS, jar.resolveSibling("jar.log"));
        operator = new Visitor(shop.address().getPort());
        assertThat(post("flashsale", "{\"seconds\":2}")).isEqualTo(202);
        secondStart = post("flashsale", "{\"seconds\":2}");

        awaitPhase("surge|over|failed");
        assertThat(post("partners/gateway", "{\"delay\":\"1s\"}")).isEqualTo(200);
        sale = awaitPhase("over|failed");
        assertThat(post("partners/gateway", "{\"delay\":\"0\"}")).isEqualTo(200);
        assertThat(sale.path("phase").asString()).as("%s", sale).isEqualTo("over");
    }

    @AfterAll
    static void stop() {
        if (shop != null) {
            shop.close();
        }
    }

    @Test
    void theJarServesThePageAndHoldsOneSaleAtATime() {
        assertThat(operator.get("/index.html").status()).isEqualTo(200);
        assertThat(secondStart).isEqualTo(409);
        assertThat(sale.path("counts").propertyNames()).containsExactly("P0", "P1", "P2", "P3");
        assertThat(sale.at("/purchases/hot/begun").asInt())
                .isLessThan(sale.at("/purchases/hot/tried").asInt() / 2);
    }

    @Test
    void theBooksBalanceAfterTheSale() {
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

    /** Only this part is skipped if there is no browser. */
    @Nested
    class InTheBrowser {
        @RegisterExtension
        static final Browser browser = new Browser();

        @Test
        void theOperatorsPageShowsTheFiguresOfTheSale() {
            browser.screen(1360, 900, "light");
            browser.open("http://operator:operator@127.0.0.1:" + shop.address().getPort() + "/operator/index.html");

            browser.sees("#note", "The sale is over");
            for (String crowd : List.of("hot", "others")) {
                JsonNode purchases = sale.required("purchases").required(crowd);
                browser.sees(
                        "#" + crowd, purchases.required("begun") + " of " + purchases.required("tried") + " let in");
                browser.sees("#" + crowd, purchases.required("finished") + " paid or pending");
            }
            assertThat(browser.errors()).isEmpty();
        }
    }

    private static int post(String endpoint, String json) {
        return operator.postWithBasic("operator:operator", "/actuator/" + endpoint, json)
                .status();
    }

    private static JsonNode awaitPhase(String phases) {
        return await().atMost(Duration.ofMinutes(2))
                .until(
                        () -> operator.getAsOperator("/actuator/flashsale").json(),
                        status -> status.path("phase").asString().matches(phases));
    }
}
