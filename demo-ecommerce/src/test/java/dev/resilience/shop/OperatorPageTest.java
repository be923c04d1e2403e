package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.testing.Browser;
import java.io.IOException;
import java.time.Duration;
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
        browser.sees("#note", "A sale needs shop.shoppers");

        browser.click("#recommender");
        var guest = new Visitor(port);
        await().atMost(Duration.ofSeconds(30))
                .until(() -> guest.get("/api/recommendations").degraded().equals("recommendations"));
        browser.enter("iframe");
        browser.sees("#events", "features.recommendations failed");
        browser.click("#level [value=P3]");
        browser.click("#apply");
        browser.sees("#history", "change by operator");
        browser.saveScreenshot("operator.png");

        browser.enter(null);
        browser.click("#recommender[aria-pressed=true]");
        browser.counts("#recommender[aria-pressed=false]", 1);
        browser.screen(360, 640, "light");
        browser.finds("document.querySelector('nav').offsetHeight < innerHeight * 0.13", "true");
        assertThat(browser.errors()).isEmpty();
    }
}
