package dev.resilience.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.logging.Level;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** A headless Chromium for one test class. Its methods wait for the page, as a person would. */
public final class Browser implements BeforeAllCallback, AfterAllCallback {
    private ChromeDriver driver;
    private List<?> pointer = List.of(0, 0);

    @Override
    public void beforeAll(ExtensionContext context) {
        Optional<Path> chromium = Programs.onPath("chromium", "chromium-browser", "google-chrome");
        Optional<Path> chromedriver = Programs.onPath("chromedriver");
        Programs.require(
                chromium.isPresent() && chromedriver.isPresent(), "chromium and chromedriver are not on the PATH");
        var options = new ChromeOptions()
                .setBinary(chromium.orElseThrow().toFile())
                .addArguments(
                        "--headless",
                        "--hide-scrollbars",
                        "--window-size=1360,1080",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run")
                .addArguments("--disable-background-networking", "--disable-component-update", "--disable-sync")
                .addArguments("--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (Programs.isRoot()) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(chromedriver.orElseThrow().toFile())
                        .build(),
                options);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (driver != null) {
            driver.quit();
        }
    }

    public void open(String url) {
        driver.get(url);
    }

    /** Shows pages as a screen of this size would, in the {@code light} or {@code dark} scheme. */
    public void screen(int width, int height, String scheme) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    }

    /** Presses keys, wherever the focus is. */
    public void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** The value of a JavaScript expression, as text. */
    public String value(String expression) {
        return String.valueOf(driver.executeScript("return " + expression));
    }

    public void finds(String expression, String value) {
        eventually(() -> assertThat(value(expression)).as(expression).isEqualTo(value));
    }

    /** Waits until the element has the focus, and all of it is on the screen with nothing over it. */
    public void hasInFocusAndInView(String selector) {
        hasInFocus(selector);
        hasInView(selector);
    }

    public void hasInFocus(String selector) {
        eventually(() -> assertThat(driver.switchTo().activeElement())
                .as(selector + " has the focus")
                .isEqualTo(driver.findElement(By.cssSelector(selector))));
    }

    public void hasInView(String selector) {
        eventually(() -> assertThat(driver.executeScript("""
                        const element = document.querySelector(arguments[0]);
                        const { left, right, top, bottom } = element.getBoundingClientRect();
                        return [top + 1, bottom - 1]
                            .every(y => element.contains(document.elementFromPoint((left + right) / 2, y)));
                        """, selector))
                .as(selector + " is in view")
                .isEqualTo(true));
    }

    /** Takes these steps in a new tab, closes it, and comes back. */
    public void inAnotherTab(Runnable steps) {
        String first = driver.getWindowHandle();
        driver.switchTo().newWindow(WindowType.TAB);
        try {
            steps.run();
        } finally {
            driver.close();
            driver.switchTo().window(first);
        }
    }

    /** Goes on inside a frame, or with null, in the page again. */
    public void enter(String frame) {
        driver.switchTo().defaultContent();
        if (frame != null) {
            eventually(() -> driver.switchTo().frame(driver.findElement(By.cssSelector(frame))));
        }
    }

    /** The scripts' errors and breaches of a Content-Security-Policy since it was last asked. */
    public List<String> errors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> entry.getLevel().equals(Level.SEVERE))
                .map(LogEntry::getMessage)
                .filter(message -> !message.contains("Failed to load resource"))
                .toList();
    }

    /** Ends the session, and stops the page from calling the server. */
    public void leave() {
        driver.get("about:blank");
        forgetCookies();
    }

    public void forgetCookies() {
        driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
    }

    public void click(String selector) {
        eventually(() -> {
            WebElement element = driver.findElement(By.cssSelector(selector));
            // The driver itself would take an element under a sticky header to be in view.
            pointer = (List<?>) driver.executeScript("""
                    arguments[0].scrollIntoView({block: 'center'});
                    const { x, y, width, height } = arguments[0].getBoundingClientRect();
                    return [x + width / 2, y + height / 2];
                    """, element);
            assertThat(element.isEnabled()).as(selector + " is enabled").isTrue();
            element.click();
        });
    }

    /** Presses the mouse button on an element, and releases it after these steps. */
    public void clickSlowly(String selector, Runnable meanwhile) {
        new Actions(driver)
                .clickAndHold(driver.findElement(By.cssSelector(selector)))
                .perform();
        try {
            meanwhile.run();
        } finally {
            new Actions(driver).release().perform();
        }
    }

    /** Clicks where the last click was, whatever is there now: as the end of a double-click, or as a new click. */
    public void clickAgain(boolean doubleClick) {
        for (String type : List.of("mousePressed", "mouseReleased")) {
            driver.executeCdpCommand(
                    "Input.dispatchMouseEvent",
                    Map.of(
                            "type",
                            type,
                            "x",
                            pointer.get(0),
                            "y",
                            pointer.get(1),
                            "button",
                            "left",
                            "clickCount",
                            doubleClick ? 2 : 1));
        }
    }

    public void type(String selector, String text) {
        eventually(() -> driver.findElement(By.cssSelector(selector)).sendKeys(text));
    }

    public void sees(String selector, String text) {
        eventually(() -> assertThat(driver.findElement(By.cssSelector(selector)).getText())
                .contains(text));
    }

    public void counts(String selector, int count) {
        eventually(
                () -> assertThat(driver.findElements(By.cssSelector(selector))).hasSize(count));
    }

    public void saveScreenshot(String name) throws IOException {
        Files.write(Path.of("target", name), driver.getScreenshotAs(OutputType.BYTES));
    }

    private static void eventually(Runnable step) {
        await().atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInSameThread()
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(step::run);
    }
}
