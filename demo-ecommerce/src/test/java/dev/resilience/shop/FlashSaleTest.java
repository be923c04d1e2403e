package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.test.annotation.DirtiesContext;

@DirtiesContext // The crowd buys stock, and may leave a queue behind.
class FlashSaleTest extends RunningShop {
    private Visitor.Reply start(String json) {
        return new Visitor(port).postWithBasic("operator:operator", "/actuator/flashsale", json);
    }

    @Test
    void theOperatorCanHoldOneSaleAtATimeAndItsCrowdBuysAndPays() {
        assertThat(start("{\"seconds\":1}").status()).isEqualTo(202);
        assertThat(start("{\"seconds\":1}").status()).isEqualTo(409);

        Visitor watcher = new Visitor(port);
        Visitor.Reply end = await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofSeconds(1))
                .until(
                        () -> watcher.getAsOperator("/actuator/flashsale"),
                        reply -> reply.text("running").equals("false"));

        assertThat(end.text("phase")).as(end.body()).isEqualTo("over");
        assertThat(end.json().path("counts").propertyNames()).containsExactly("P0", "P1", "P2", "P3");
        assertThat(jdbc.sql(
                                "select count(*) from payments join orders on orders.id = order_id where shopper ~ '^shopper\\d\\d?$'")
                        .query(Integer.class)
                        .single())
                .isPositive();
    }

    @Test
    void aSaleNeedsALengthOfUpToAMinute() {
        for (String json : new String[] {"{}", "{\"seconds\":0}", "{\"seconds\":61}", "{\"seconds\":\"long\"}"}) {
            Visitor.Reply reply = start(json);
            assertThat(reply.status()).isEqualTo(400);
            assertThat(reply.text("error")).contains("from 1 to 60");
        }
    }
}
