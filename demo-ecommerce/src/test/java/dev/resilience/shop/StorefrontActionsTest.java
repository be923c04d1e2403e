package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.testing.FaultyRelay;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;

/** Each click does what the shopper saw, once, and says how it ended. */
class StorefrontActionsTest extends ShopInBrowser {
    @ParameterizedTest(name = "on a phone: {0}, within the double-click time: {1}")
    @CsvSource({"false, true", "false, false", "true, false"})
    void aSecondClickOnPlaceOrderOrPayDoesNothing(boolean phone, boolean doubleClick) {
        Visitor shopper = elsewhere();
        shopper.order();
        List.of(1, 2, 3, 4).forEach(product -> shopper.putInCart(product, 1));
        if (phone) {
            useAPhone();
        }
        logIn();
        browser.sees("#order", "$158.00");

        browser.click("#order");
        browser.counts("#payments li", 2);
        browser.clickAgain(doubleClick);
        assertThat(underThePointer()).isEqualTo("Place order");

        browser.click("#payments .pay");
        browser.sees("#orders .refund", "Ask for a refund");
        browser.clickAgain(doubleClick);
        assertThat(underThePointer()).isEqualTo("Paid");

        // Actions run in order, so any that a second click began has ended before this one does.
        browser.click("#add");
        browser.sees("#cart", "Gooseneck kettle");
        assertThat(jdbc.sql("select status from orders where shopper = ? and not refund_requested order by id")
                        .param(name)
                        .query(String.class)
                        .list())
                .containsExactly("UNPAID", "PAID");
    }

    @Test
    void aDoubleClickCountsTwiceOnlyWhereThatMakesSense() {
        elsewhere().putInCart(2, 1);
        logIn();
        browser.click("#add");
        browser.clickAgain(true);
        browser.sees("#order", "$152.00");

        browser.click("[aria-label='One less: Gooseneck kettle']");
        browser.clickAgain(true);
        browser.sees("#order", "$24.00");
        assertThat(underThePointer()).isEqualTo("−");
        browser.counts("[aria-label='One less: Gooseneck kettle'][aria-disabled]:hover", 1);
    }

    @Test
    void anOrderIsRefusedWithTheNewTotalIfAnotherTabChangedTheCart() {
        logIn();
        add(5, "House blend");
        hidePage();
        browser.inAnotherTab(() -> {
            open(port);
            add(1, "Gooseneck kettle");
        });

        browser.sees("#order", "$12.00");
        browser.click("#order");

        seesMessage("error", "$76.00");
        browser.sees("#order", "$76.00");
        browser.click("#order");
        browser.sees("#payments .pay", "$76.00");
        browser.counts("#payments li", 1);
    }

    @Test
    void anOrderIsRefusedIfTheTotalChangesWhileItsButtonIsPressed() {
        logIn();
        add(5, "House blend");
        hidePage();

        browser.clickSlowly("#order", () -> {
            elsewhere().putInCart(5, 3);
            returnToPage();
            browser.sees("#order", "$36.00");
        });

        seesMessage("error", "$36.00");
        browser.click("#order");
        browser.sees("#payments .pay", "$36.00");
        browser.counts("#payments li", 1);
    }

    @Test
    void aTabReloadsAndChangesNothingOnceAnotherHasLoggedInAsSomeoneElse() {
        String other = newName();
        logIn();
        add(5, "House blend");
        browser.type("#comment-form input", "Only mine");
        hidePage();
        browser.inAnotherTab(() -> {
            open(port);
            browser.click("#logout");
            logInAs(other);
        });

        browser.click("#add");

        browser.sees("#shopper", other);
        seesMessage("waiting", "Another tab has logged in as " + other);
        browser.counts("#cart[data-empty*=empty]:empty", 1);
        browser.finds("document.querySelector('#comment-form input').value", "");
    }

    @Test
    void onAHangingConnectionEveryClickShowsProgressAndEndsInAnError() throws IOException {
        try (var network = new FaultyRelay(port)) {
            useAPhone();
            open(network.port());
            logInAs(name);
            add(5, "House blend");

            network.swallow();
            returnToPage();
            browser.click("#add");
            browser.click("#add");
            seesMessage("progress", "Adding House blend… (1 more waiting)");
            browser.counts("#add[aria-busy=true]", 1);
            view(2, "Ceramic dripper");

            seesMessage("error", "did not answer in time");
            browser.sees("#messages", "Your next click was not sent");
            browser.counts("[aria-busy=true]", 0);
            browser.sees("#status", "The shop cannot be reached");

            network.resume();
            browser.sees("#status", "Everything is running");
        }
        returnToPage();
        browser.sees("#status", "The shop cannot be reached");
    }

    @Test
    void anOrderWhoseReplyIsLostIsNotCalledAFailureAndThenAppears() throws IOException {
        try (var network = new FaultyRelay(port)) {
            open(network.port());
            logInAs(name);
            add(5, "House blend");

            // Chromium sends a request again if a reused connection ends without a reply.
            network.dropReplies(packet -> packet.startsWith("HTTP/1.1 201") || packet.startsWith("HTTP/1.1 409"));
            browser.click("#order");

            seesMessage("error", "may still have worked");
            browser.sees("#payments .pay", "$12.00");
            browser.counts("#payments li", 1);
        }
    }

    @Test
    void theKeyboardKeepsItsPlaceThroughAPurchase() {
        elsewhere().putInCart(5, 1);
        logIn();
        browser.sees("#cart", "House blend");
        browser.hasInFocus("#cart-card");

        browser.press(Keys.TAB, Keys.TAB, Keys.ENTER);
        browser.sees("#order", "$24.00");
        elsewhere().putInCart(1, 1);
        returnToPage();
        browser.sees("#order", "$88.00");
        browser.hasInFocusAndInView("[aria-label='One more: House blend']");

        browser.press(Keys.TAB, Keys.ENTER);
        browser.sees("#payments .pay", "$88.00");
        browser.hasInFocusAndInView("#order");
        browser.press(Keys.TAB, Keys.ENTER);
        browser.sees("#orders .refund", "Ask for a refund");
        browser.hasInFocusAndInView("#payments .pay");

        browser.press(Keys.TAB);
        browser.hasInFocus("#orders .refund");
        operate("degradation", "{\"level\":\"P1\"}");
        returnToPage();
        browser.hasInFocus("section:has(#orders)");

        browser.type("#products a[href='#3']", "\n");
        browser.sees("#product-name", "French press");
        browser.press(Keys.TAB);
        browser.hasInFocusAndInView("#add");
    }

    private String underThePointer() {
        return browser.value("document.querySelector('button:hover')?.textContent");
    }
}
