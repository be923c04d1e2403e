package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.core.Resilience;
import dev.resilience.demo.partners.FakeGateway;
import dev.resilience.shop.checkout.OrderExpiry;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/** What must hold on every database. */
abstract class ShopContract extends RunningShop {
    @Autowired
    FakeGateway gateway;

    @Autowired
    OrderExpiry expiry;

    /** Whatever a test did, the orders end up matching the gateway's ledger and the stock. */
    @AfterEach
    void everyChargeHasItsPaidOrder() {
        resetSwitches();
        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            assertThat(number("select count(*) from orders where status = 'PENDING'"))
                    .isZero();
            assertThat(gateway.charges())
                    .containsExactlyInAnyOrderElementsOf(jdbc.sql(
                                    "select id as order_id, total_cents as amount_cents from orders where status = 'PAID'")
                            .query(FakeGateway.Charge.class)
                            .list());
            assertThat(number("""
                    select count(*) from stock where sold <> (
                      select coalesce(sum(quantity), 0) from order_lines join orders on id = order_id
                      where order_lines.product_id = stock.product_id and status <> 'EXPIRED')""")).isZero();
        });
    }

    @Test
    void aShopperOrdersPaysTracksAndAsksForARefund() {
        Visitor shopper = newShopper();
        shopper.putInCart(1, 1);
        shopper.putInCart(2, 5);
        assertThat(shopper.reduceInCart(2, 7).json().findValuesAsString("quantity"))
                .containsExactly("1", "5");
        assertThat(shopper.reduceInCart(2, 4).json().findValuesAsString("quantity"))
                .containsExactly("1", "4");
        assertThat(shopper.reduceInCart(2, 0).json().path("lines")).hasSize(1);
        assertThat(shopper.putInCart(5, 2).text("totalCents")).isEqualTo("8800");
        long id = shopper.placeOrder().json().path("id").asLong();
        assertThat(shopper.get("/api/cart").json().path("lines")).isEmpty();
        assertThat(shopper.post("/api/orders/" + id + "/refund", "").status()).isEqualTo(404);

        shopper.pay(id);
        awaitPaid(shopper, id);

        assertThat(chargesFor(id)).containsExactly(8800);
        assertThat(shopper.get("/api/orders/" + id + "/shipment").text("shipment"))
                .isEqualTo("Being packed");
        assertThat(shopper.post("/api/orders/" + id + "/refund", "").status()).isEqualTo(204);
        assertThat(shopper.get("/api/orders")
                        .json()
                        .at("/orders/0/refundRequested")
                        .asBoolean())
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

        List<Integer> statuses = atOnce(20, n -> shoppers.get(n).placeOrder().status());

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
            assertThat(unlucky.placeOrder().text("detail")).contains("not have enough of \"Travel cup\"");
        }
        assertThat(breaker("checkout")).isEqualTo("closed");
        assertThat(newShopper().order()).isPositive();
    }

    @Test
    void orderingOneCartManyTimesAtOnceMakesOneOrder() throws Exception {
        Visitor shopper = newShopper();
        String cart = shopper.putInCart(5, 1).body();

        assertThat(atOnce(8, n -> shopper.post("/api/orders", cart).status()))
                .containsOnly(201, 409)
                .containsOnlyOnce(201);
        assertThat(shopper.get("/api/orders").json().path("orders")).hasSize(1);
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
    void aCartThatIsNotTheOneShownIsRefusedWithItsNewTotal() {
        Visitor shopper = newShopper();
        String shown = shopper.putInCart(5, 2).body();
        shopper.putInCart(5, 0);
        shopper.putInCart(2, 1);
        assertThat(shopper.post("/api/orders", shown).status())
                .as("other goods at the same total")
                .isEqualTo(409);

        shopper.putInCart(1, 1);
        Visitor.Reply refused = shopper.post("/api/orders", shown);

        assertThat(refused.text("code")).isEqualTo("cart-changed");
        assertThat(refused.text("detail")).contains("$88.00");
        assertThat(shopper.get("/api/orders/open").json()).isEmpty();
        assertThat(shopper.post("/api/orders", refused.json().path("cart").toString())
                        .text("totalCents"))
                .isEqualTo("8800");
    }

    @Test
    void pagesReachEveryOrderOnceWhileNewOnesArrive() {
        Visitor shopper = newShopper();
        List<String> ids = new ArrayList<>();
        for (int n = 0; n < 21; n++) {
            ids.add(0, "" + shopper.order());
        }

        Visitor.Reply first = shopper.get("/api/orders");
        shopper.order();
        Visitor.Reply second = shopper.get("/api/orders?before=" + first.text("next"));

        assertThat(first.json().findValuesAsString("id")).isEqualTo(ids.subList(0, 20));
        assertThat(second.json().findValuesAsString("id")).isEqualTo(ids.subList(20, 21));
        assertThat(second.json().path("next").isNull()).isTrue();
        assertThat(shopper.get("/api/orders/open").json()).hasSize(22);
    }

    @Test
    void aDeclineChargesNothingOpensNoBreakerAndAllowsAnotherAttempt() {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"declining\":true}");

        // The breaker may still be open after another test.
        await().until(() ->
                IntStream.range(0, 12).allMatch(click -> shopper.pay(id).status() == 402));
        assertThat(breaker("payment")).isEqualTo("closed");
        assertThat(status(id)).isEqualTo("DECLINED");
        assertThat(chargesFor(id)).isEmpty();

        operate("partners/gateway", "{\"declining\":false}");
        shopper.pay(id);
        awaitPaid(shopper, id);
        assertThat(chargesFor(id)).containsExactly(1200);
    }

    @Test
    void aRejectedPaymentChargesNothingAndAllowsAnotherAttempt() throws Exception {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"rejecting\":true}");

        assertThat(atOnce(4, n -> shopper.pay(id).status())).isSubsetOf(202, 402);

        await().until(() -> status(id).equals("DECLINED"));
        assertThat(chargesFor(id)).isEmpty();
        operate("partners/gateway", "{\"rejecting\":false}");
        shopper.pay(id);
        awaitPaid(shopper, id);
    }

    @Test
    void aPaymentThatWaitedForTheBreakerEndsWhenItIsRejected(@Autowired Resilience guards) {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"rejecting\":true}");
        guards.change("circuit-breakers.payment.mode", "open");
        try {
            assertThat(shopper.pay(id).status()).isEqualTo(202);
        } finally {
            guards.reset("circuit-breakers.payment.mode");
        }

        await().until(() -> status(id).equals("DECLINED"));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aRejectionAfterATimeoutProvesNothingAndIsLogged(@Autowired Resilience guards, CapturedOutput log) {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"delay\":\"5s\"}");
        guards.change("timeouts.payment.duration", "300ms");
        try {
            shopper.pay(id);
            await().until(() -> !chargesFor(id).isEmpty());
        } finally {
            guards.reset("timeouts.payment.duration");
        }

        operate("partners/gateway", "{\"delay\":\"0\",\"rejecting\":true}");
        await().until(() -> {
            assertThat(shopper.pay(id).status()).isEqualTo(202);
            return log.getOut().lines().anyMatch(line -> line.matches(".*WARN.* order " + id + " .*400.*"));
        });

        operate("partners/gateway", "{\"rejecting\":false}");
        awaitPaid(shopper, id);
        assertThat(chargesFor(id)).containsExactly(1200);
    }

    @Test
    void aLateDeclineOfAnEarlierAttemptLeavesThePresentOnePending() {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"declining\":true,\"delay\":\"700ms\"}");
        var slowClick = CompletableFuture.runAsync(() -> shopper.pay(id));
        await().until(() -> !status(id).equals("UNPAID"));
        operate("partners/gateway", "{\"delay\":\"0\"}");
        await().until(() -> shopper.pay(id).status() == 402);

        operate("partners/gateway", "{\"failing\":true}");
        await().until(() -> shopper.pay(id).status() == 202);
        slowClick.join();

        assertThat(status(id)).isEqualTo("PENDING");
    }

    @Test
    void anOverdueOrderGivesItsStockBackAndCannotBePaid() {
        Visitor shopper = newShopper();
        int stock = available(3);
        shopper.putInCart(3, 4);
        long id = shopper.placeOrder().json().path("id").asLong();
        expiry.expireOverdue();
        assertThat(available(3)).isEqualTo(stock - 4);

        // Payment goes on in this mode, so expiry does too.
        operate("degradation", "{\"level\":\"P1\",\"readOnly\":\"P1\"}");
        makeOverdue(id);

        await().until(() -> status(id).equals("EXPIRED"));
        resetSwitches();
        assertThat(available(3)).isEqualTo(stock);
        assertThat(shopper.pay(id).status()).isEqualTo(410);

        expiry.deleteExpired();
        assertThat(shopper.get("/api/orders").json().at("/orders/0/status").asString())
                .isEqualTo("EXPIRED");
        jdbc.sql("update orders set changed_at = changed_at - interval '2' day where id = ?")
                .param(id)
                .update();
        expiry.deleteExpired();
        assertThat(shopper.get("/api/orders").json().path("orders")).isEmpty();
    }

    @Test
    void anOrderThatFallsDueWhileNobodyCanPayGetsANewTimeToPay() {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("degradation", "{\"readOnly\":\"all\"}");
        awaitSkippedRun("order-expiry");
        jdbc.sql("update orders set pay_by = ? where id = ?")
                .params(OffsetDateTime.now(ZoneOffset.UTC), id)
                .update();

        operate("degradation", "{\"readOnly\":\"none\"}");

        await().until(() ->
                shopper.get("/api/orders/open").json().at("/0/secondsLeft").asInt(0) > 240);
    }

    @Test
    void anOrderWhosePaymentIsUnknownExpiresOnlyAfterADecline() {
        Visitor shopper = newShopper();
        long id = shopper.order();
        operate("partners/gateway", "{\"failing\":true}");
        shopper.pay(id);

        makeOverdue(id);
        expiry.expireOverdue();
        assertThat(status(id)).isEqualTo("PENDING");

        operate("partners/gateway", "{\"failing\":false,\"declining\":true}");
        await().atMost(Duration.ofSeconds(30)).until(() -> status(id).equals("EXPIRED"));
    }

    @Test
    void parcelsWaitWhileShippingIsOffAndThenMoveOn() {
        Visitor shopper = newShopper();
        long id = shopper.order();
        shopper.pay(id);
        awaitPaid(shopper, id);
        Callable<String> parcel =
                () -> shopper.get("/api/orders").json().at("/orders/0/shipment").asString();

        operate("degradation", "{\"level\":\"P2\"}");
        jdbc.sql("update orders set changed_at = changed_at - interval '2' hour where id = ?")
                .param(id)
                .update();
        awaitSkippedRun("shipping");
        await().until(parcel, "Being packed"::equals);

        operate("degradation", "{\"level\":\"none\"}");
        await().until(parcel, "On its way"::equals);
        jdbc.sql("update orders set shipped_at = shipped_at - interval '3' minute where id = ?")
                .param(id)
                .update();
        await().until(parcel, "Delivered"::equals);
    }

    /** Orders fall due the moment they are placed, so that expiry races with every payment. */
    @Test
    void aFlashSaleWithGatewayFaultsSellsExactlyItsStockAndChargesOnceForEach(@Autowired Resilience guards)
            throws Exception {
        int stock = 40;
        jdbc.sql("update stock set available = ? where product_id = 10")
                .param(stock)
                .update();
        String inTheSale = " id in (select order_id from order_lines where product_id = 10)";
        Map<String, String> settings = Map.of(
                "timeouts.payment.duration", "200ms",
                "circuit-breakers.payment.open-for", "50ms",
                "rate-limits.orders-per-user.rate", "10000/s");
        Set<Integer> replies = ConcurrentHashMap.newKeySet();
        var over = new AtomicBoolean();
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<?>> crowd = new ArrayList<>();
        settings.forEach(guards::change);
        try {
            operate("partners/gateway", "{\"declining\":true}");
            for (int n = 0; n < 8; n++) {
                Visitor shopper = newShopper();
                var random = new Random(n);
                crowd.add(repeat(threads, over, () -> {
                    shopper.putInCart(8, random.nextInt(2));
                    Visitor.Reply placed =
                            shopper.post("/api/orders", shopper.putInCart(10, 1).body());
                    assertThat(placed.status()).as(placed.body()).isIn(201, 409);
                    for (int clicks = random.nextInt(4); placed.status() == 201 && clicks > 0; clicks--) {
                        replies.add(
                                shopper.pay(placed.json().path("id").asLong()).status());
                    }
                }));
            }
            crowd.add(repeat(threads, over, () -> {
                jdbc.sql("select id from orders where status in ('UNPAID', 'DECLINED') and" + inTheSale)
                        .query(Long.class)
                        .list()
                        .forEach(this::makeOverdue);
                expiry.expireOverdue();
            }));

            await().atMost(Duration.ofSeconds(30)).until(() -> replies.containsAll(List.of(402, 410)));
            operate("partners/gateway", "{\"delay\":\"300ms\"}");
            await().atMost(Duration.ofSeconds(30)).until(() -> replies.contains(202));
            var random = new Random(1);
            for (int change = 0; change < 12; change++) {
                operate(
                        "partners/gateway",
                        "{\"delay\":\"%s\",\"failing\":%b,\"rejecting\":%b,\"declining\":%b}"
                                .formatted(
                                        random.nextBoolean() ? "300ms" : "0",
                                        random.nextInt(4) == 0,
                                        random.nextInt(3) == 0,
                                        random.nextBoolean()));
                Thread.sleep(100);
            }
            resetSwitches();
            // Stock that was lost could never be paid for.
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> number("select count(*) from orders where status = 'PAID' and" + inTheSale) >= stock);
        } finally {
            over.set(true);
            threads.shutdown();
            try {
                for (Future<?> each : crowd) {
                    each.get();
                }
            } finally {
                settings.keySet().forEach(guards::reset);
            }
        }

        assertThat(replies).isSubsetOf(200, 202, 402, 410);
        assertThat(available(10)).isZero();
        assertThat(number("select count(*) from orders where status <> 'EXPIRED' and" + inTheSale))
                .isEqualTo(stock);
        JsonNode books = new Visitor(port).getAsOperator("/actuator/books").json();
        assertThat(books.required("paidOrders")).isEqualTo(books.path("charges"));
        assertThat(books.required("paidCents")).isEqualTo(books.path("chargedCents"));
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
        assertThat(shopper.reduceInCart(1, -1).text("detail")).contains("from 0 to 99");
        assertThat(shopper.putInCart(1, 1.5).status()).isEqualTo(400);
        assertThat(shopper.putInCart(77, 1).text("detail")).contains("no product 77");
        assertThat(shopper.get("/api/products/77/page").status()).isEqualTo(404);
        assertThat(shopper.placeOrder().text("detail")).contains("cart is empty");
        for (String draft : List.of(
                "{}", "{\"text\":\" \"}", "{\"text\":\"a\\u0000\"}", "{\"text\":\"" + "a".repeat(501) + "\"}")) {
            assertThat(shopper.post("/api/products/1/comments", draft).text("detail"))
                    .contains("1 to 500 characters");
        }
        assertThat(shopper.post("/api/orders", "").status()).isEqualTo(400);
        assertThat(shopper.get("/api/orders?before=soon").status()).isEqualTo(400);
        assertThat(new Visitor(port).logIn("shopper\0" + "1", "demo").status()).isEqualTo(401);
    }

    private List<Integer> chargesFor(long orderId) {
        return gateway.charges().stream()
                .filter(charge -> charge.orderId() == orderId)
                .map(FakeGateway.Charge::amountCents)
                .toList();
    }

    private String status(long orderId) {
        return jdbc.sql("select status from orders where id = ?")
                .param(orderId)
                .query(String.class)
                .single();
    }

    private int available(long productId) {
        return number("select available from stock where product_id = " + productId);
    }

    private void makeOverdue(long orderId) {
        jdbc.sql("update orders set pay_by = current_timestamp - interval '1' hour where id = ?")
                .param(orderId)
                .update();
    }

    private void awaitSkippedRun(String job) {
        int skippedSoFar = counts(job).path("off").asInt();
        await().until(() -> counts(job).path("off").asInt() > skippedSoFar);
    }

    private static Future<?> repeat(ExecutorService threads, AtomicBoolean over, Runnable step) {
        return threads.submit(() -> {
            while (!over.get()) {
                step.run();
                Thread.sleep(10);
            }
            return null;
        });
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
