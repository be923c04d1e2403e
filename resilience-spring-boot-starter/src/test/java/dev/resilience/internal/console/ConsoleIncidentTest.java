package dev.resilience.internal.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.Server;
import dev.resilience.internal.redis.RedisServer;
import dev.resilience.testing.Browser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;

/** New limits, blocks and undoing, from the page, with a store and with other operators at work. */
class ConsoleIncidentTest {
    private static final String CHANGES = "/actuator/resiliencechanges";
    /** It would be markup in a page, and would end a key in a .properties file. */
    private static final String ODD = "<u>a=b:c#</u>";

    @RegisterExtension
    static final Browser browser = new Browser();

    @TempDir
    Path folder;

    private Server server;

    private void open(WebApplicationType stack, String... store) {
        server = new Server(
                stack,
                List.of(Shop.class),
                Stream.concat(
                                Stream.of(store),
                                Stream.of(
                                        "spring.application.name=shop",
                                        "management.endpoints.access.default=unrestricted",
                                        "resilience.http.tenant=header:X-Tenant",
                                        "resilience.http.trusted-peers=127.0.0.1"))
                        .toArray(String[]::new));
        browser.screen(1366, 657, "light");
        browser.open(server.request("/actuator/resilienceconsole").build().uri().toString());
        browser.sees("#history", "Nothing has been changed.");
    }

    private void openWithFile(WebApplicationType stack) {
        open(stack, "resilience.store.type=file", "resilience.store.path=" + folder.resolve("changes.yml"));
    }

    @AfterEach
    void leave() {
        List<String> errors = browser.errors();
        browser.leave();
        if (server != null) {
            server.close();
        }
        assertThat(errors).isEmpty();
    }

    /** The application has no such page, so a request that is let in gets 404. */
    private List<Integer> statuses(String tenant, int requests) {
        return Stream.generate(() -> server.send(server.request("/hot/1").header("X-Tenant", tenant))
                        .statusCode())
                .limit(requests)
                .toList();
    }

    private static void confirm() {
        browser.click("#apply");
        browser.finds("document.querySelector('dialog').open && document.querySelector('#problem').innerText", "false");
    }

    private static void confirm(String button) {
        browser.click(button);
        confirm();
    }

    @Test
    void aRouteIsLimitedInShadowThenEnforcedThenCappedForOneKeyAndRemoved() throws IOException {
        openWithFile(WebApplicationType.REACTIVE);

        browser.click("#limit-route");
        browser.press("/hot/**", Keys.TAB, "2/d", Keys.TAB, "Each t");
        browser.click("[name=shadow]");
        browser.sees("#preview", "rate-limits.hot.per = tenant");
        browser.saveScreenshot("console-route.png");
        confirm();
        assertThat(statuses("a", 3)).containsOnly(404);

        confirm("[aria-label='Enforce rate-limits.hot.mode']");
        assertThat(statuses("b", 3)).containsExactly(404, 404, 429);

        browser.click("[aria-label='Cap one key of hot']");
        browser.press(ODD, Keys.TAB, "1/d");
        confirm();
        assertThat(statuses(ODD, 2)).containsExactly(404, 429);
        browser.sees("#changes", "rate-limits.hot.overrides[" + ODD + "] 1/d");
        browser.saveScreenshot("console-created.png");

        browser.click("#limit-route");
        browser.press("/hot/*");
        browser.sees("#preview", "http.rules.hot-2.path");
        browser.click("#cancel");

        server.post(CHANGES, "{'key':'rate-limits.hot.rate','value':'3/d'}");
        browser.sees("#changes", "rate 3/d");
        confirm("[aria-label='Remove hot']");
        browser.sees("#changes", "All settings are as configured.");
        assertThat(statuses("b", 1)).containsOnly(404);
    }

    @Test
    void aLoudCallerIsLimitedAndItsRefusalLeadsToBlockAndUnblock() throws IOException {
        try (var redis = new RedisServer()) {
            open(
                    WebApplicationType.SERVLET,
                    "resilience.store.type=redis",
                    "resilience.redis.budget=10s",
                    redis.setting());
            statuses(ODD, 3);

            browser.click("#callers [aria-label='Limit tenant:" + ODD + "']");
            browser.press("1/d");
            confirm();
            assertThat(statuses(ODD, 2)).containsExactly(404, 429);
            assertThat(statuses("other", 3)).containsOnly(404);

            browser.type("#search input", "nobody\n");
            browser.sees("#refusals", "No recent refusal matches.");
            browser.type("#search input", Keys.BACK_SPACE.toString().repeat(6) + ODD + "\n");
            browser.sees("#refusals", "one-tenant rate-limited");
            browser.click("#refusals [aria-label='Block tenant:" + ODD + "']");
            browser.type("[name=expiresIn]", "1h");
            confirm();
            assertThat(statuses(ODD, 1)).containsOnly(403);
            browser.sees("#changes", "http.deny tenant:" + ODD + " listed");
            browser.screen(360, 640, "dark");
            browser.finds("document.documentElement.scrollWidth", "360");

            confirm("#refusals [aria-label='Unblock tenant:" + ODD + "']");
            assertThat(statuses(ODD, 1)).containsOnly(429);
            browser.counts("u", 0);
            server.close();
        }
    }

    @Test
    void aCallerIsNotPutIntoAnEarlierLimitThatIsInShadowAndANameThatCannotBeBlockedSaysWhy() throws IOException {
        openWithFile(WebApplicationType.SERVLET);
        statuses("tried", 3);
        statuses("Doe, John", 3);
        browser.click("#callers [aria-label='Limit tenant:tried']");
        browser.press("1/d");
        confirm("[name=shadow]");

        browser.click("#callers [aria-label='Block tenant:Doe, John']");
        browser.sees("#dialog-body", "such as a comma");
        browser.click("#cancel");
        browser.click("#callers [aria-label='Limit tenant:Doe, John']");
        browser.sees("[name=place]", "one-tenant (shadow: refuses nobody)");
        browser.press("1/d");
        confirm();

        assertThat(statuses("Doe, John", 2)).containsExactly(404, 429);
        assertThat(statuses("tried", 2)).containsOnly(404);
    }

    @Test
    void anotherOperatorsChangeIsShownFirstAndOneVersionIsUndoneAlone() throws IOException {
        openWithFile(WebApplicationType.SERVLET);
        browser.click("#edit-many");
        browser.press("degradation.level=P2\nrate-limits.orders.rate=5/d");
        confirm();

        browser.click("[aria-label='Roll back to before version 1']");
        server.post(CHANGES, "{'key':'features.tracking.state','value':'off','reason':'<u>mine</u>'}");
        browser.click("#apply");

        browser.sees("#newer", "v2, change by operator: <u>mine</u>");
        browser.hasInFocusAndInView("#problem");
        browser.sees("#undone", "features.tracking.state off → auto");
        browser.saveScreenshot("console-conflict.png");
        assertThat(catchThrowable(server.bean(Shop.class)::comment)).hasMessageContaining("level");
        browser.click("#cancel");

        browser.click("[aria-label='Undo version 1']");
        server.post(CHANGES, "{'key':'rate-limits.orders.rate','value':'7/d'}");
        browser.click("#apply");
        browser.sees("#undone", "rate-limits.orders.rate stays as operator set it in version 3");
        confirm();

        assertThat(catchThrowable(server.bean(Shop.class)::comment)).isNull();
        browser.sees("#changes", "features.tracking.state off");
        browser.sees("#limits", "7/d");
        browser.counts("[aria-label='Undo version 1']", 0);

        server.post(CHANGES, "{'key':'degradation.level','value':'P3','expiresIn':'1h'}");
        server.post(CHANGES, "{'key':'degradation.level','value':'P2','expiresIn':'10m'}");
        server.post(CHANGES, "{'key':'degradation.level','value':'P1','expiresIn':'1s'}");
        browser.sees("#history [data-key='false 8']", "expiry by system");
        browser.counts("#history :is([data-key='false 8'], [data-key='false 7']) button", 0);
        browser.sees("#changes [data-key='false degradation.level']", "then P3 until");

        browser.click("#level [value=none]");
        browser.click("[name=local]");
        confirm();
        browser.sees("#changes [data-key='true degradation.level']", "this instance");
    }
}
