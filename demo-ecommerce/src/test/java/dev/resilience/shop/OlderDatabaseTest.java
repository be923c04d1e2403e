package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.shop.checkout.OrderExpiry;
import dev.resilience.testing.ThrowawayPostgres;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import tools.jackson.databind.JsonNode;

@ActiveProfiles("postgres")
@DirtiesContext
class OlderDatabaseTest extends RunningShop {
    @RegisterExtension
    static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    @Autowired
    OrderExpiry expiry;

    private Visitor regular;

    @DynamicPropertySource
    static void database(DynamicPropertyRegistry settings) {
        settings.add("spring.datasource.url", postgres::url);
        settings.add("spring.lifecycle.timeout-per-shutdown-phase", () -> "100ms");
    }

    @BeforeAll
    static void createOlderDatabase() {
        run("older-shop.sql");
    }

    @BeforeEach
    void logIn() {
        regular = new Visitor(port);
        assertThat(regular.logIn("regular", "demo").status()).isEqualTo(204);
    }

    @Test
    void aPaidOrderKeepsItsParcelAndItsRefundRequestThroughASecondStart() {
        run("upgrade-postgres.sql");

        JsonNode order = regular.get("/api/orders?before=2").json().at("/orders/0");
        assertThat(order.path("status").asString()).isEqualTo("PAID");
        assertThat(order.path("shipment").asString()).isEqualTo("Delivered");
        assertThat(order.path("refundRequested").asBoolean()).isTrue();
    }

    @Test
    void aPendingPaymentFinishesUnderItsKeyWithItsEarlierRequestInDoubt() {
        awaitPaid(regular, 2);

        assertThat(jdbc.sql("select idempotency_key from orders where id = 2 and requests_in_doubt > 1")
                        .query(String.class)
                        .list())
                .containsExactly("pending-key");
    }

    @Test
    void oldAndNewOrdersCanBePaid() {
        assertThat(List.of(3L, regular.order()))
                .allSatisfy(id -> assertThat(regular.pay(id).text("status")).isEqualTo("PAID"));
    }

    @Test
    void anOverdueOrderGivesItsStockBackAndIsDeletedLater() {
        jdbc.sql("update orders set pay_by = current_timestamp where id = 4").update();
        await().until(() -> regular.get("/api/orders/4/payment").text("status").equals("EXPIRED"));
        assertThat(regular.get("/api/products/99/stock").text("stock")).isEqualTo("501 left");

        jdbc.sql("update orders set changed_at = changed_at - interval '2' day where id = 4")
                .update();
        expiry.deleteExpired();
        assertThat(regular.get("/api/orders/4/payment").status()).isEqualTo(404);
    }

    private static void run(String script) {
        DataSource database = new DriverManagerDataSource(postgres.url(), "shop", "shop");
        var populator = new ResourceDatabasePopulator(new ClassPathResource(script));
        populator.setSeparator(ScriptUtils.EOF_STATEMENT_SEPARATOR);
        populator.execute(database);
    }
}
