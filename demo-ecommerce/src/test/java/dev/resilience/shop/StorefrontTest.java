package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The page shows the shop as it is now. */
class StorefrontTest extends ShopInBrowser {
    @Test
    void aShopperBuysAndFollowsTheParcel() throws IOException {
        logIn();
        buy();

        browser.sees("#orders .parcel", "Being packed");
        jdbc.sql("update orders set shipped_at = current_timestamp where shopper = ?")
                .param(name)
                .update();
        browser.sees("#orders .parcel", "On its way");
        browser.click("#orders .refund");
        browser.sees("#orders .refund", "Refund requested");
        browser.sees("#stock", " left");
        browser.counts("#comments li", 6);
        browser.sees("#status", "Everything is running");
        browser.saveScreenshot("storefront-whole.png");
    }

    @Test
    void atLevelP2AShopperStillBuysAndSeesTheFallbacks() throws IOException {
        operate("degradation", "{\"level\":\"P2\"}");
        logIn();
        buy();

        browser.counts("#comments li", 5);
        browser.sees("[data-feature=comments]", "saved comments");
        browser.counts("#recommendations li", 10);
        browser.sees("[data-feature=recommendations]", "best sellers");
        browser.sees("#stock", "In stock");
        browser.sees("#status", "7 features are limited");
        browser.saveScreenshot("storefront.png");
    }

    @Test
    void atLevelP1AnOrderFromAnEarlierVisitCanBePaid() {
        elsewhere().order();
        operate("degradation", "{\"level\":\"P1\"}");
        logIn();

        browser.sees("[data-feature=order-history]", "paused");
        browser.click("#payments .pay");
        browser.sees("#payments .state", "Paid");
    }

    @Test
    void anOrderBehindTwentyNewerOnesCanBePaidAndFound() {
        Visitor shopper = elsewhere();
        long oldest = shopper.order();
        for (int i = 0; i < 20; i++) {
            jdbc.sql(
                            "insert into orders (shopper, total_cents, status, pay_by) values (?, 100, 'EXPIRED', current_timestamp)")
                    .param(name)
                    .update();
        }
        logIn();

        browser.click("#payments .pay");
        seesMessage("done", "Order " + oldest + " is paid");
        browser.counts("#orders li", 20);
        browser.click("#older");
        browser.counts("#orders li", 1);
        browser.sees("#orders", "Order " + oldest);
        browser.click("#newer");
        browser.counts("#orders li", 20);
    }

    @Test
    void aDeclinedPaymentCanBeTriedAgainAndAnExpiredOrderCannot() {
        Visitor shopper = elsewhere();
        long expiring = shopper.order();
        shopper.order();
        operate("partners/gateway", "{\"declining\":true}");
        logIn();

        browser.click("#payments .pay");
        seesMessage("error", "declined");
        browser.sees("#payments .state", "Declined");
        operate("partners/gateway", "{\"declining\":false}");
        browser.click("#payments .pay");
        browser.sees("#payments .state", "Paid");

        jdbc.sql("update orders set pay_by = current_timestamp - interval '1' hour where id = ?")
                .param(expiring)
                .update();
        browser.sees("#payments li:last-child .state", "Expired");
        browser.counts("#payments .pay[aria-disabled]", 2);
    }

    @Test
    void aPendingPaymentEndsByItself() {
        elsewhere().order();
        operate("partners/gateway", "{\"failing\":true}");
        logIn();

        browser.click("#payments .pay");
        seesMessage("waiting", "not confirmed yet");
        operate("partners/gateway", "{\"failing\":false}");

        seesMessage("done", "is paid");
        browser.sees("#payments .state", "Paid");
    }

    @Test
    void theHeaderTellsOfReadOnlyModeBeforeAClickFails() {
        logIn();
        browser.sees("#status", "Everything is running");

        operate("degradation", "{\"readOnly\":\"P2\"}");
        returnOnceReadOnly("comments");
        browser.sees("#status", "Partly read-only");
        browser.sees("[data-feature=comments]", "Posting is paused");

        operate("degradation", "{\"readOnly\":\"all\"}");
        returnOnceReadOnly("payment");
        browser.sees("#status", "you cannot order or pay");
        browser.click("#add");
        seesMessage("error", "paused");
    }

    @Test
    void aFailingRecommenderLeavesTheLastPicks() {
        logIn();
        assertThat(elsewhere().get("/api/recommendations").degraded()).isEmpty();

        operate("partners/recommender", "{\"failing\":true}");
        returnToPage();
        browser.sees("[data-feature=recommendations]", "your last ones");
        browser.sees("#status", "1 feature is limited");

        operate("partners/recommender", "{\"failing\":false}");
        browser.sees("#status", "Everything is running");
    }

    @Test
    void onAPhoneAProductThatSellsOutSaysSoAndItsOrderErrorIsSeen() {
        useAPhone();
        logIn();
        add(12, "Travel cup");
        seesMessage("done", "Travel cup: 1 in your cart");
        browser.click("#messages button");
        browser.hasInView("#order");

        jdbc.sql("update stock set available = 0 where product_id = 12").update();
        browser.click("#order");

        seesMessage("error", "not have enough of \"Travel cup\"");
        browser.sees("#add[aria-disabled=true]", "Sold out");
        browser.sees("#products a[href='#12']", "Sold out");
        browser.finds("document.documentElement.scrollWidth", "360");
    }

    @Test
    void aSoldOutProductInTheCartSaysSoAndCanOnlyBePutBack() {
        elsewhere().putInCart(12, 2);
        logIn();
        browser.sees("#cart", "$52.00");

        jdbc.sql("update stock set available = 0 where product_id = 12").update();
        browser.sees("#cart", "Sold out");
        browser.click("[aria-label='One more: Travel cup']");
        browser.click("[aria-label='One less: Travel cup']");
        seesMessage("done", "Travel cup: 1 in your cart");

        restock();
        browser.sees("#cart", "$26.00");
        browser.counts("#cart [aria-disabled]", 0);
    }

    @Test
    void aHotProductSaysSoAndCanBePutBackWhileTheOthersCanBeAdded() {
        String key = "\"key\":\"rate-limits.carts-per-product.overrides.10\"";
        operate("resiliencechanges", "{" + key + ",\"value\":\"1/h\"}");
        try {
            logIn();
            add(10, "Brew scale");
            browser.click("#add");
            seesMessage("error", "Brew scale is in high demand. Please try again in");
            add(11, "Stoneware mug");
            jdbc.sql("update cart_lines set quantity = 3 where shopper = ? and product_id = 10")
                    .param(name)
                    .update();
            browser.click("[aria-label='One less: Brew scale']");
            seesMessage("done", "Brew scale: 2 in your cart");
        } finally {
            operate("resiliencechanges", "{" + key + ",\"reset\":true}");
        }
    }

    @Test
    void aLinkToTheProductThatIsOpenLeadsToIt() {
        useAPhone();
        open(port);
        view(11, "Stoneware mug");

        view(11, "Stoneware mug");

        browser.hasInView("#product-name");
        browser.hasInFocus("#product");
    }

    @Test
    void anUnknownProductSaysSo() {
        open(port);
        for (String id : new String[] {"999", "kettle", "99999999999999999999", "../cart"}) {
            view(2, "Ceramic dripper");
            browser.value("location.hash = '" + id + "'");
            browser.sees("#product-name", "No such product");
            browser.finds("document.querySelector('#add').checkVisibility()", "false");
        }
        browser.sees("#status", "Everything is running");
    }

    @Test
    void aDraftStaysWithItsProductAndItsMarkupStaysText() {
        logIn();
        view(8, "Cold brew");
        browser.type("#comment-form input", "<i>Smooth</i> & cold");

        view(7, "Evening decaf");
        browser.finds("document.querySelector('#comment-form input').value", "");
        view(8, "Cold brew");
        browser.click("#comment-form button");

        browser.sees("#comments", "<i>Smooth</i> & cold");
        browser.counts("#comments i", 0);
        browser.finds("document.querySelector('#comment-form input').value", "");
    }

    /** The status is cached briefly, and a poll that came too early would make the test wait for the next. */
    private void returnOnceReadOnly(String feature) {
        var guest = new Visitor(port);
        await().until(() ->
                guest.get("/api/status").json().path("readOnly").toString().contains(feature));
        returnToPage();
    }

    private void buy() {
        add(5, "House blend");
        add(1, "Gooseneck kettle");
        browser.click("#order");
        browser.click("#payments .pay");
        browser.sees("#orders .state", "Paid");
        browser.sees("#orders", "$76.00");
    }
}
