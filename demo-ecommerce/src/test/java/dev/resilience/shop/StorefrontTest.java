package dev.resilience.shop;

import static org.awaitility.Awaitility.await;

import dev.resilience.testing.Browser;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StorefrontTest extends RunningShop {
    @RegisterExtension
    static final Browser browser = new Browser();

    @AfterEach
    void leave() {
        browser.leave();
    }

    @Test
    void aShopperLogsInFillsACartOrdersAndPays() throws IOException {
        logIn();
        buy();

        browser.click("#orders .track");
        browser.sees("#orders", "Being packed");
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
        browser.sees("#status", "6 parts have given way");
        add(5, "House blend");
        add(1, "Gooseneck kettle");
        browser.saveScreenshot("storefront.png");
    }

    @Test
    void atLevelP1AShopperPaysWithoutTheOrderHistory() {
        operate("degradation", "{\"level\":\"P1\"}");
        logIn();
        buy();

        browser.sees("[data-feature=order-history]", "paused");
    }

    @Test
    void aFailingRecommenderOpensItsBreakerWhichClosesByItself() {
        logIn();
        browser.sees("#status", "Everything is running");
        browser.counts("#recommendations li", 5);

        operate("partners/recommender", "{\"failing\":true}");
        browser.sees("[data-feature=recommendations]", "your last ones");
        browseUntilTheBreakerIs("open");

        operate("partners/recommender", "{\"failing\":false}");
        browseUntilTheBreakerIs("closed");
        browser.sees("#status", "Everything is running");
    }

    @Test
    void markupInACommentStaysText() {
        logIn();
        browser.click("#products a[href='#8']");
        browser.sees("#product-name", "Cold brew");

        browser.type("#comment-form input", "<i>Smooth</i> & cold\n");

        browser.sees("#comments", "<i>Smooth</i> & cold");
        browser.counts("#comments i", 0);
    }

    private void browseUntilTheBreakerIs(String state) {
        var guest = new Visitor(port);
        await().atMost(Duration.ofSeconds(30))
                .until(() -> guest.get("/api/recommendations").status() == 200
                        && breaker("recommender").equals(state));
    }

    private void logIn() {
        String name = newName();
        browser.open("http://127.0.0.1:" + port + "/");
        browser.type("#login [name=username]", name);
        browser.type("#login [name=password]", "demo\n");
        browser.sees("#shopper", name);
    }

    private void buy() {
        add(5, "House blend");
        add(1, "Gooseneck kettle");
        browser.click("#order");
        browser.click("#orders .pay");
        browser.sees("#orders .state", "Paid");
        browser.sees("#orders", "$76.00");
    }

    private void add(int productId, String name) {
        browser.click("#products a[href='#" + productId + "']");
        browser.sees("#product-name", name);
        browser.click("#add");
        browser.sees("#cart", name);
    }
}
