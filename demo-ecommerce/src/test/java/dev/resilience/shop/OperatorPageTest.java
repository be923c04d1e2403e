package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.testing.Browser;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;

/** It has a shop of its own, too small for a crowd, so that no sale outlives the test. */
@DirtiesContext
@TestPropertySource(properties = "shop.shoppers=5")
class OperatorPageTest extends RunningShop {
    @RegisterExtension
    static final Browser browser = new Browser();

    @Test
    void theStorefrontLeadsToTheConsoleWhoseButtonsAskForASaleAndBreakAPartner() throws IOException {
        browser.open("http://127.0.0.1:" + port + "/");
        browser.open(browser.value("document.querySelector('#console').href").replace("//", "//operator:operator@"));
        browser.sees("#note", "Start a sale");
        browser.click("#sale");
        browser.sees("#messages .error", "A sale needs shop.shoppers");

        browser.sees("#breaker", "Closed");
        browser.click("#recommender");
        browser.counts("#recommender[aria-pressed=true]", 1);
        browser.clickAgain(true);
        // Nobody browses the shop meanwhile.
        browser.finds("/open/i.test(document.querySelector('#breaker').innerText)", "true");
        browser.enter("iframe");
        browser.sees("#events", "recommender");
        browser.click("#level [value=P3]");
        browser.click("#apply");
        browser.sees("#history", "change by operator");
        browser.saveScreenshot("operator.png");

        browser.enter(null);
        browser.click("#recommender[aria-pressed=true]");
        browser.counts("#recommender[aria-pressed=false]", 1);
        browser.sees("#breaker", "Closed");
        browser.screen(360, 640, "light");
        browser.finds("document.querySelector('nav').offsetHeight < innerHeight * 0.13", "true");
        browser.finds("document.documentElement.scrollWidth", "360");
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void theFiguresFollowPaymentsAndTheParcelsThatWait() {
        var shopper = new Visitor(port);
        shopper.logIn("shopper1", "demo");
        long order = shopper.order();
        browser.screen(1360, 900, "light");
        browser.open("http://operator:operator@127.0.0.1:" + port + "/operator/index.html");

        browser.click("#decline");
        browser.sees("#messages", "declines");
        assertThat(shopper.pay(order).status()).isEqualTo(402);
        browser.click("#decline");
        browser.sees("#messages", "accepts");
        assertThat(shopper.pay(order).status()).isEqualTo(200);

        browser.sees("#money", "1 paid, 1 charged");
        browser.sees("#stock", "1 taken");
        browser.sees("#parcels", "1 waiting");
    }
}
