package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.shop.partners.FakeGateway;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

/** What must hold on every database. */
abstract class ShopContract extends RunningShop {
    @Autowired
    FakeGateway gateway;

    /** Whatever a test did, the gateway's ledger and the shop's books end up the same. */
    @AfterEach
    void everyChargeHasItsPaidOrder() {
        resetSwitches();
        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            assertThat(number("select count(*) from payments where status = 'PENDING'"))
                    .isZero();
            assertThat(gateway.charges())
                    .containsExactlyInAnyOrderElementsOf(jdbc.sql(
                                    "select order_id, total_cents as amount_cents from orders join payments on order_id = id")
                            .query(FakeGateway.Charge.class)
                            .list());
        });
    }

    @Test
    void aShopperOrdersPaysTracksAndAsksForARefund() {
        Visitor shopper = newShopper();
        shopper.putInCart(1, 1);
        shopper.putInCart(2, 5);
        shopper.putInCart(2, 0);
        assertThat(shopper.putInCart(5, 2).text("totalCents")).isEqualTo("8800");
        long id = shopper.post("/api/orders", "").json().path("id").asLong();
        assertThat(shopper.get("/api/cart").json().path("lines")).isEmpty();
        assertThat(shopper.post("/api/orders/" + id + "/refund", "").status()).isEqualTo(404);

        shopper.pay(id);
        awaitPaid(shopper, id);

        assertThat(chargesFor(id)).containsExactly(8800);
        assertThat(shopper.get("/api/orders/" + id + "/shipment").text("shipment"))
                .isEqualTo("Being packed");
        assertThat(shopper.post("/api/orders/" + id + "/refund", "").status()).isEqualTo(204);
        assertThat(shopper.get("/api/orders").json().at("/0/refundRequested").asBoolean())
                .isTrue();
    }

    @Test
    void aRushNeverOversellsAndSellingOutOpensNoBreaker() throws Exception {
        jdbc.sql("update stock set available = 5 where product_id = 12").update();
        int mugs = number("select available from stock where product_id = 11");
        List<Visitor> shoppers = Stream.generate(this::newShopper).limit(20).toList();
        for (Visitor shopper : shoppers) {
            shopper.putInCart(11, 1);
            shopper.putInCart(12, 1);
        }

        List<Integer> statuses =
                atOnce(20, n -> shoppers.get(n).post("/api/orders", "").status());

        assertThat(statuses)
                .containsOnly(201, 409)
                .filteredOn(status -> status == 201)
                .hasSize(5);
        assertThat(number("select available from stock where product_id = 12")).isZero();
        assertThat(number("select sum(quantity) from order_lines where product_id = 12"))
                .isEqualTo(5);
        assertThat(number("select available from stock where product_id = 11")).isEqualTo(mugs - 5);
        // Enough to fill most of the breaker's window of 100 calls, were they failures.
        for (int n = 0; n < 80; n++) {
            Visitor unlucky = shoppers.get(n % 2 == 0 ? statuses.indexOf(409) : statuses.lastIndexOf(409));
            assertThat(unlucky.post("/api/orders", "").text("detail")).contains("not have enough of \"Travel cup\"");
        }
        assertThat(breaker("checkout")).isEqualTo("closed");
        assertThat(newShopper().order()).isPositive();
    }

    @Test
    void orderingOneCartManyTimesAtOnceMakesOneOrder() throws Exception {
        Visitor shopper = newShopper();
        shopper.putInCart(5, 1);

        assertThat(atOnce(8, n -> shopper.post("/api/orders", "").status()))
                .containsOnly(201, 409)
                .containsOnlyOnce(201);
        assertThat(shopper.get("/api/orders").json()).hasSize(1);
    }

    @Test
    void payingManyTimesAtOnceChargesOnce() throws Exception {
        Visitor shopper = newShopper();
        long id = shopper.order();

        assertThat(atOnce(8, n -> shopper.pay(id).status())).isSubsetOf(200, 202);

        awaitPaid(shopper, id);
        assertThat(chargesFor(id)).containsExactly(1200);
    }

    @Test
    void aPaymentMadeWhileTheGatewayIsDownIsFinishedWhenItReturns() {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"failing\":true}");

        for (int click = 0; click < 10; click++) {
            assertThat(shopper.pay(id).status()).isEqualTo(202);
        }
        assertThat(breaker("payment")).isIn("open", "half-open");
        assertThat(chargesFor(id)).isEmpty();

        operate("partners/gateway", "{\"failing\":false}");
        awaitPaid(shopper, id);
        assertThat(chargesFor(id)).containsExactly(1200);
    }

    @Test
    void aChargeThatTimesOutIsReconciledAndNeverRepeated() {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"delay\":\"5s\"}");

        // The breaker may still be open after another test, and then nothing is sent at first.
        assertThat(shopper.pay(id).text("status")).isEqualTo("PENDING");
        await().until(() -> !chargesFor(id).isEmpty());
        assertThat(shopper.pay(id).text("status")).isEqualTo("PENDING");

        operate("partners/gateway", "{\"delay\":\"0\"}");
        awaitPaid(shopper, id);
        assertThat(chargesFor(id)).containsExactly(1200);
    }

    @Test
    void nobodyPaysForAnOrderThatIsMissingOrSomeoneElses() {
        long id = newShopper().order();
        Visitor other = newShopper();

        assertThat(other.pay(id).status()).isEqualTo(404);
        assertThat(other.pay(id + 1000).status()).isEqualTo(404);
        assertThat(chargesFor(id)).isEmpty();
    }

    @Test
    void aProductKeepsItsLatestHundredComments() {
        jdbc.sql("insert into comments (product_id, author, text) select 4, name, 'Old' from shoppers")
                .update();
        Visitor shopper = newShopper();

        assertThat(shopper.post("/api/products/4/comments", "{\"text\":\"It's new\"}")
                        .status())
                .isEqualTo(204);

        assertThat(shopper.get("/api/products/4/comments")
                        .json()
                        .at("/comments/0/text")
                        .asString())
                .isEqualTo("It's new");
        assertThat(number("select count(*) from comments where product_id = 4")).isEqualTo(100);
    }

    @Test
    void viewsAreListedOnceEachWithTheLatestFirst() {
        Visitor shopper = newShopper();
        for (int product : new int[] {2, 3, 2}) {
            shopper.post("/api/products/" + product + "/views", "");
        }

        assertThat(shopper.get("/api/recently-viewed").json().findValuesAsString("name"))
                .containsExactly("Ceramic dripper", "French press");
    }

    @Test
    void badInputIsRefusedWithItsCause() {
        Visitor shopper = newShopper();

        assertThat(shopper.putInCart(1, -1).text("detail")).contains("from 0 to 99");
        assertThat(shopper.putInCart(1, 1.5).status()).isEqualTo(400);
        assertThat(shopper.putInCart(77, 1).text("detail")).contains("no product 77");
        assertThat(shopper.get("/api/products/77/page").status()).isEqualTo(404);
        assertThat(shopper.post("/api/orders", "").text("detail")).contains("cart is empty");
        for (String draft : List.of(
                "{}", "{\"text\":\" \"}", "{\"text\":\"a\\u0000\"}", "{\"text\":\"" + "a".repeat(501) + "\"}")) {
            assertThat(shopper.post("/api/products/1/comments", draft).text("detail"))
                    .contains("1 to 500 characters");
        }
        assertThat(new Visitor(port).logIn("shopper\0" + "1", "demo").status()).isEqualTo(401);
    }

    private List<Integer> chargesFor(long orderId) {
        return gateway.charges().stream()
                .filter(charge -> charge.orderId() == orderId)
                .map(FakeGateway.Charge::amountCents)
                .toList();
    }

    private int number(String sql) {
        return jdbc.sql(sql).query(Integer.class).single();
    }

    private static List<Integer> atOnce(int count, IntFunction<Integer> call) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(count);
        try {
            var ready = new CountDownLatch(count);
            List<Future<Integer>> calls = IntStream.range(0, count)
                    .mapToObj(n -> threads.submit(() -> {
                        ready.countDown();
                        ready.await();
                        return call.apply(n);
                    }))
                    .toList();
            List<Integer> results = new ArrayList<>();
            for (Future<Integer> result : calls) {
                results.add(result.get());
            }
            return results;
        } finally {
            threads.shutdownNow();
        }
    }
}
