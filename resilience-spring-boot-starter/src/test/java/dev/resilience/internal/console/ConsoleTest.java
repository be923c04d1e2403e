package dev.resilience.internal.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.Server;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.testing.Browser;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;

/** What an operator does on the page, in Chromium. */
class ConsoleTest {
    private static final String FOCUS = "document.activeElement.ariaLabel ?? document.activeElement.value";

    @RegisterExtension
    static final Browser browser = new Browser();

    private final Server server = new Server(
            WebApplicationType.SERVLET,
            List.of(Shop.class),
            "spring.application.name=<i>shop</i>",
            "resilience.shedding.mode=shadow",
            "management.endpoints.access.default=unrestricted");
    private final Shop shop = server.bean(Shop.class);

    @BeforeEach
    void open() {
        browser.screen(1440, 900, "light");
        browser.open(server.request("/actuator/resilienceconsole").build().uri().toString());
        browser.sees("#live", "Live");
    }

    @AfterEach
    void leave() {
        List<String> errors = browser.errors();
        browser.leave();
        server.close();
        assertThat(errors).isEmpty();
    }

    @Test
    void itShowsTrafficBreakersAndLimitsUntilTheServerStopsAndThenSaysThatTheyAreStale() throws IOException {
        for (int i = 0; i < 20; i++) {
            assertThat(catchThrowable(shop::checkout) == null).isEqualTo(i < 10);
            assertThat(catchThrowable(shop::track)).isNotNull();
        }

        server.get("/any-page");

        browser.finds(hasArea("#lane-P0 path.refused"), "true");
        browser.finds(hasArea("#lane-P0 path.failed"), "false");
        browser.finds(hasArea("#lane-P1 path.failed"), "true");
        browser.sees("#lane-P2", "Idle");
        browser.sees("#lane-P2", "No latency: no call in the last 5 s");
        assertThat(browser.value("document.querySelector('main').innerText")).doesNotContain("–", "undefined", "NaN");
        browser.sees("#breakers [data-key='circuit-breakers.carrier']", "open");
        browser.sees("#overload", "1 breaker open");
        browser.sees("#limits", "10 of 10");
        browser.sees("#events", "circuit-breakers.carrier open");
        browser.sees("#callers", "ip:127.0.0.1");
        browser.counts("#stale:empty", 1);

        server.close();

        browser.sees("#stale", "The server is not answering. What you see is from");
        browser.sees("#live", "Stale");
        browser.sees("#limits", "10 of 10");
        browser.saveScreenshot("console-stale.png");

        for (int[] phone : new int[][] {{360, 640}, {640, 360}}) {
            browser.screen(phone[0], phone[1], "light");
            browser.value("scrollTo(0, 600)");
            browser.finds("document.querySelector('header').getBoundingClientRect().bottom < 0", "true");
            browser.finds("document.querySelector('#stale').getBoundingClientRect().top", "0");
            browser.finds("document.querySelector('#stale').offsetHeight < innerHeight * 0.1", "true");
        }
    }

    @Test
    void aChineseNameIsFoundAndChangedAsAnInputMethodTypesIt() {
        server.bean(Resilience.class).define(Kind.RATE_LIMIT, "api-下单", Map.of("rate", "5/s"));
        browser.type("#filter", "ａｐｉ－下单");
        browser.counts("#limits .name", 1);

        browser.click("#limits .name");
        browser.type("[name=value]", "１００次/分钟\n");

        browser.sees("#history", "rate-limits.api-下单.rate 5/s → 100/m");
    }

    /** An empty band of a chart comes back along the points that it went out by. */
    private static String hasArea(String band) {
        return "(points => new Set(points).size * 2 > points.length)(document.querySelector('" + band
                + "').getAttribute('d').slice(1, -1).split('L'))";
    }

    @Test
    void aLevelNamesWhatItWillSwitchOffAndCanBeRolledBack() throws IOException {
        server.post("/actuator/degradation/also-like", "{'state':'on'}");
        browser.counts("[aria-label='also-like on'][aria-pressed=true]", 1);

        browser.click("#level [value=P2]");
        browser.finds("document.querySelector('#goes-off ul').textContent", "P2comments");
        browser.sees("#exempt", "also-like");
        assertThat(server.get("/actuator/degradation").body()).contains("\"level\":\"none\"");
        browser.saveScreenshot("console-level.png");
        browser.type("[name=reason]", "The sale begins\n");

        browser.sees("#features [data-key='features.comments'] .badge", "off");
        browser.sees("#history", "The sale begins");
        browser.sees("#overload .warn h2", "Level P2");
        assertThat(catchThrowable(shop::comment)).hasMessageContaining("level");

        browser.click("[aria-label='Roll back to before version 2']");
        browser.sees("#undone", "degradation.level P2 → none");
        browser.click("#apply");

        browser.sees("#history", "rollback by");
        assertThat(catchThrowable(shop::comment)).isNull();

        browser.click("#read-only [value=all]");
        browser.finds("document.querySelector('#goes-off ul').textContent", "P2comments");
        browser.type("[name=expiresIn]", "Never\n");

        browser.sees("#overload .bad h2", "Read-only for all");
        browser.counts("#changes .badge.warn", 0);
    }

    @Test
    void aSettingIsEditedByKeyboardAloneAndPollingKeepsTheFocusAndTheTyping() throws IOException {
        browser.press("/", "orders");
        browser.counts("#features tbody tr", 0);
        for (int tabs = 0;
                tabs < 40
                        && !browser.value("document.activeElement.textContent").equals("orders");
                tabs++) {
            browser.press(Keys.TAB);
        }
        browser.press(Keys.ENTER, "fa");
        shop.checkout();
        browser.sees("#limits", "1 of 10");
        browser.press("st");
        browser.finds(FOCUS, "fast");
        browser.press(Keys.ENTER);
        browser.sees("#problem", "rate-limits.orders.rate");
        browser.saveScreenshot("console-setting.png");

        for (int[] screen : new int[][] {{1366, 657}, {360, 640}, {640, 360}, {1440, 900}}) {
            browser.screen(screen[0], screen[1], "light");
            browser.hasInFocusAndInView("#problem");
        }

        browser.type("[name=value]", Keys.END.toString());
        browser.press(Keys.BACK_SPACE.toString().repeat(4), "50/d", Keys.TAB, Keys.TAB, "1h", Keys.ENTER);

        browser.sees("#limits", "50/d");
        browser.sees("#changes", "until");
        browser.finds("document.activeElement.textContent", "orders");

        browser.press("c", Keys.TAB);
        browser.hasInFocusAndInView("[aria-label='Reset rate-limits.orders.rate']");
        open();
        browser.sees("#changes", "until");
        browser.press(Keys.TAB, Keys.ENTER, Keys.TAB);
        browser.hasInFocusAndInView("[aria-label='Reset rate-limits.orders.rate']");
        browser.press(Keys.ENTER, Keys.ENTER);
        browser.sees("#limits", "10/d");
        browser.hasInFocusAndInView("#changes");
    }

    @Test
    void namesAndReasonsStayText() throws IOException {
        server.send(server.request("/actuator/degradation")
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString("{\"level\":\"P3\",\"reason\":\"<u>Q&amp;A</u>\"}")));
        browser.sees("#history", "<u>Q&amp;A</u>");
        browser.sees("#application", "<i>shop</i>");

        String odd = "<u>x</u>😀" + "W".repeat(150);
        server.post(
                "/actuator/resiliencechanges",
                "{'key':'http.deny','value':'user:" + odd + "','reason':'" + odd + "','expiresIn':'1h'}");
        browser.sees("#changes", "user:<u>x</u>");
        browser.screen(360, 3000, "light");
        browser.saveScreenshot("console-odd-text.png");
        browser.finds("document.documentElement.scrollWidth", "360");

        browser.click("#edit");
        browser.press("<u>key</u>", Keys.ENTER);
        browser.sees("#problem", "<u>key</u>");
        browser.counts("u, h1 i", 0);
    }

    @Test
    void among500GuardsThoseInTroubleComeFirstAndAPhoneNeedsNoSidewaysScrolling() throws IOException {
        Resilience resilience = server.bean(Resilience.class);
        for (int i = 0; i < 125; i++) {
            String name = "warehouse-availability-service-look-up-by-region-" + i;
            resilience.define(Kind.FEATURE, name, Map.of("priority", "P" + i % 4));
            resilience.define(Kind.RATE_LIMIT, name, Map.of("rate", "100/s"));
            resilience.define(Kind.CIRCUIT_BREAKER, name, Map.of());
            resilience.define(Kind.TIMEOUT, name, Map.of("duration", "2s"));
        }
        browser.sees("#breakers .more", "Show all 126");
        browser.counts("#breakers tbody tr", 6);
        browser.value("document.querySelector('#breakers tbody tr:nth-child(6) button').focus()");
        String focused = browser.value("document.activeElement.textContent");

        resilience.change("circuit-breakers.warehouse-availability-service-look-up-by-region-99.mode", "open");

        browser.sees("#breakers tbody tr", "region-99");
        browser.finds("document.activeElement.textContent", focused);
        browser.saveScreenshot("console-500.png");
        browser.click("#features .more");
        browser.counts("#features tbody tr", 129);
        browser.type("#filter", "Region 124");
        browser.counts(".columns tbody tr[data-key*=warehouse]", 4);

        String light = browser.value("getComputedStyle(document.body).backgroundColor");
        browser.screen(360, 2400, "dark");
        browser.sees("#history", "region-99");
        browser.finds("document.documentElement.scrollWidth", "360");
        assertThat(browser.value("getComputedStyle(document.body).backgroundColor"))
                .isNotEqualTo(light);
        browser.saveScreenshot("console-phone.png");
    }
}
