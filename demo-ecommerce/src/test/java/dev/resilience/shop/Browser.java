package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** A headless Chromium for one test class. Its methods wait for the page, as a person would. */
final class Browser implements BeforeAllCallback, AfterAllCallback {
    private ChromeDriver driver;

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

    void open(int port) {
        driver.get("http://127.0.0.1:" + port + "/");
    }

    /** Ends the session, and stops the page from calling the shop. */
    void leave() {
        driver.manage().deleteAllCookies();
        driver.get("about:blank");
    }

    void click(String selector) {
        eventually(() -> driver.findElement(By.cssSelector(selector)).click());
    }

    void type(String selector, String text) {
        eventually(() -> driver.findElement(By.cssSelector(selector)).sendKeys(text));
    }

    void sees(String selector, String text) {
        eventually(() -> assertThat(driver.findElement(By.cssSelector(selector)).getText())
                .contains(text));
    }

    void counts(String selector, int count) {
        eventually(
                () -> assertThat(driver.findElements(By.cssSelector(selector))).hasSize(count));
    }

    void saveScreenshot(String name) throws IOException {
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
