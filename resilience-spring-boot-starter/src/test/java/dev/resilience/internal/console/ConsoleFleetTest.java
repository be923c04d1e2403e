package dev.resilience.internal.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.resilience.Server;
import dev.resilience.internal.redis.RedisServer;
import dev.resilience.testing.Browser;
import dev.resilience.testing.FaultyRelay;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.WebApplicationType;

/** Two instances on one Redis, behind a load balancer that sends each request for a path to the other instance. */
class ConsoleFleetTest {
    @RegisterExtension
    static final Browser browser = new Browser();

    private final List<Server> balanced = new CopyOnWriteArrayList<>();
    private final Map<String, Integer> turns = new ConcurrentHashMap<>();

    private static Server instance(WebApplicationType stack, int redisPort) {
        return new Server(
                stack,
                List.of(Shop.class),
                "spring.application.name=shop",
                "management.endpoints.access.default=unrestricted",
                "resilience.store.type=redis",
                "resilience.redis.budget=2s",
                "spring.data.redis.url=redis://127.0.0.1:" + redisPort);
    }

    private void passOn(HttpExchange exchange) throws IOException {
        int turn = turns.merge(exchange.getRequestURI().getPath(), 1, Integer::sum);
        Server[] servers = balanced.toArray(Server[]::new);
        Server server = servers[turn % servers.length];
        HttpResponse<String> reply =
                server.send(server.request(exchange.getRequestURI().toString())
                        .header("Content-Type", "application/json")
                        .header("Accept", exchange.getRequestHeaders().getFirst("Accept"))
                        .method(
                                exchange.getRequestMethod(),
                                HttpRequest.BodyPublishers.ofByteArray(
                                        exchange.getRequestBody().readAllBytes())));
        exchange.getResponseHeaders().put("Content-Type", reply.headers().allValues("Content-Type"));
        exchange.sendResponseHeaders(reply.statusCode(), 0);
        exchange.getResponseBody().write(reply.body().getBytes(StandardCharsets.UTF_8));
        exchange.close();
    }

    /** The page's next request goes to the instance that did not take the write. */
    private static void theNextDialogStartsFromTheOperatorsOwnChange() {
        for (String mode : List.of("all", "none")) {
            browser.finds("document.querySelector('dialog').open", "false");
            browser.click("#read-only [value=" + mode + "]");
            browser.click("#apply");
            browser.finds(
                    "document.querySelector('dialog').open ? document.querySelector('#problem').innerText : 'done'",
                    "done");
        }
        browser.finds("document.querySelector('#instances').innerText.match(/v3/g)?.length", "2");
    }

    @Test
    void itShowsAllInstancesWhicheverAnswersAndMarksOneThatIsCutOff() throws IOException {
        ExecutorService threads = Executors.newCachedThreadPool();
        HttpServer balancer = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        balancer.createContext("/", this::passOn);
        balancer.setExecutor(threads);
        balancer.start();
        try (var redis = new RedisServer();
                var relay = new FaultyRelay(redis.port);
                var first = instance(WebApplicationType.SERVLET, redis.port);
                var second = instance(WebApplicationType.REACTIVE, relay.port())) {
            balanced.addAll(List.of(first, second));
            for (int i = 0; i < 50; i++) {
                assertThat(catchThrowable(second.bean(Shop.class)::track)).isNotNull();
            }
            browser.screen(1366, 657, "dark");
            browser.open("http://127.0.0.1:" + balancer.getAddress().getPort() + "/actuator/resilienceconsole");

            browser.sees("#traffic-scope", "of 2 instances");
            browser.counts("#instances tbody tr", 2);
            browser.sees("#instances", "carrier open");
            browser.sees("#overload", "1 breaker open");
            browser.sees("#breakers .badge", "open");
            browser.click("#instances tbody tr:last-child button");
            browser.sees("#breakers .badge", "closed");
            // The instances' counts differ by 50, and neither count moves.
            browser.sees("[data-key='features.tracking'] .figure", "/s");
            browser.value("""
                    void new MutationObserver(() => window.rates.add(cell.textContent)).observe(
                        (window.rates = new Set(['0/s']), window.cell = document.querySelector("[data-key='features.tracking'] .figure")),
                        { subtree: true, characterData: true })""");

            browser.click("#level [value=P3]");
            assertThat(browser.value("document.querySelector('#local').hidden")).isEqualTo("true");
            browser.click("#apply");
            browser.finds("document.querySelector('#instances').innerText.match(/v1/g)?.length", "2");
            assertThat(browser.value("[...rates].filter(rate => !['0/s', 'measuring'].includes(rate))"))
                    .isEqualTo("[]");

            theNextDialogStartsFromTheOperatorsOwnChange();

            balanced.remove(second);
            relay.swallow();
            first.post("/actuator/degradation", "{'level':'P2'}");

            browser.sees("#instances tbody tr", "silent for");
            browser.sees("#instances tbody tr", "v3, behind v4");
            browser.sees("#overload", "1 instance silent");
            browser.saveScreenshot("console-fleet.png");

            balanced.add(second);
            balanced.remove(first);
            browser.sees("#instances", "The page shows one instance until Redis is back.");
            browser.sees("#overload", "Other instances unknown");
            assertThat(browser.errors()).isEmpty();
            browser.leave();
            relay.resume();
        } finally {
            balancer.stop(0);
            threads.shutdownNow();
        }
    }
}
