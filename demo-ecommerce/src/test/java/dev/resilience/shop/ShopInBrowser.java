package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.testing.Browser;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a shopper does in the storefront. Each test begins at a desktop's size, and must leave no script error. */
abstract class ShopInBrowser extends RunningShop {
    @RegisterExtension
    static final Browser browser = new Browser();

    final String name = newName();

    @BeforeEach
    void useADesktop() {
        browser.screen(1360, 940, "light");
    }

    @AfterEach
    void leave() {
        browser.leave();
        assertThat(browser.errors()).isEmpty();
    }

    void useAPhone() {
        browser.screen(360, 640, "light");
    }

    void open(int port) {
        browser.open("http://127.0.0.1:" + port + "/");
    }

    void logIn() {
        open(port);
        logInAs(name);
    }

    void logInAs(String shopper) {
        browser.sees("#login", "Log in");
        browser.type("#login [name=username]", shopper);
        browser.type("#login [name=password]", "demo\n");
        browser.sees("#shopper", shopper);
    }

    /** The same shopper on another device. */
    Visitor elsewhere() {
        var shopper = new Visitor(port);
        shopper.logIn(name, "demo");
        return shopper;
    }

    void view(int productId, String product) {
        browser.click("#products a[href='#" + productId + "']");
        browser.sees("#product-name", product);
    }

    void add(int productId, String product) {
        view(productId, product);
        browser.click("#add");
        browser.sees("#cart", product);
    }

    /** A hidden page does not poll, so what it shows grows old. */
    void hidePage() {
        browser.value("void Object.defineProperty(document, 'hidden', {value: true, configurable: true})");
    }

    /** The page polls at once, which also spares a test the wait for the next poll. */
    void returnToPage() {
        browser.value("delete document.hidden && document.dispatchEvent(new Event('visibilitychange'))");
    }

    void seesMessage(String kind, String text) {
        browser.sees("#messages ." + kind, text);
        browser.hasInView("#messages ." + kind);
    }
}
