package dev.resilience.gateway;

import static dev.resilience.gateway.Servers.request;
import static dev.resilience.gateway.Servers.send;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.internal.changes.ChangeService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;

/** A gateway that passes everything on, to a back end that takes any path. */
class PathsGatewayTest {
    private static final int FROM_BACK_END = 204;

    /** They share their event loops, so none is closed while another is in use. */
    private static final List<ConfigurableApplicationContext> gateways = new ArrayList<>();

    private static HttpServer backEnd;
    private static String gateway;

    @BeforeAll
    static void startAll() throws IOException {
        backEnd = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        backEnd.createContext("/", exchange -> {
            exchange.getResponseHeaders()
                    .set("Heard", String.valueOf(exchange.getRequestHeaders().getFirst("Resilience-Priority")));
            exchange.sendResponseHeaders(FROM_BACK_END, -1);
            exchange.close();
        });
        backEnd.start();
        gateway = Servers.url(start(
                "server.request.header.forwarded.strategy=framework",
                "server.request.header.forwarded.use-prefix=true"));
    }

    private static ConfigurableApplicationContext start(String... settings) {
        gateways.add(Servers.start(
                GatewayTest.Gateway.class,
                Stream.concat(
                                Stream.of(
                                        "spring.config.import=classpath:paths.yml",
                                        "back-end=http://127.0.0.1:"
                                                + backEnd.getAddress().getPort()),
                                Stream.of(settings))
                        .toArray(String[]::new)));
        return gateways.get(gateways.size() - 1);
    }

    @AfterAll
    static void stopAll() {
        gateways.forEach(ConfigurableApplicationContext::close);
        backEnd.stop(0);
    }

    /** The status, and the tightest limit that was charged. */
    private static String outcome(HttpRequest.Builder request) {
        HttpResponse<String> reply = send(request);
        return reply.statusCode() + " "
                + reply.headers().firstValue("RateLimit").orElse("spared").replaceAll("\"|;.*", "");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/shop/orders/1",
                "/shop//orders/1",
                "//shop/orders/1",
                "/shop/./orders/1",
                "/shop/%2e/orders/1",
                "/shop/;a/orders;b/1",
                "/shop/orders%2F1",
                "/shop/orders%5C1",
                "/shop/ORDERS/1",
                "/shop/login/",
                "/shop//a%2Fb/reviews"
            })
    void aPathThatABackEndMayTakeForARulesIsChargedAndPassedOn(String path) {
        assertThat(outcome(request(gateway + path))).isEqualTo("204 orders");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/shop/items/1", "/shop//items/a..b", "/shop/ordersx/", "/shop/.well-known/..."})
    void otherPathsAreNot(String path) {
        assertThat(outcome(request(gateway + path))).isEqualTo("204 all");
    }

    @Test
    void aRuleThatAChangeCreatesCoversEveryReadingAndExcludesOnlyWhatItNames() {
        ConfigurableApplicationContext own = gateways.get(0);
        Map<String, String> hot = Map.of(
                "rate-limits.hot.rate", "50/h",
                "http.rules.hot.path", "/shop/hot/**",
                "http.rules.hot.exclude", "/shop/hot/free",
                "http.rules.hot.limits", "hot");
        ChangeRequest request = new ChangeRequest("ann", null, null, false);
        own.getBean(ChangeService.class).change(hot, request);

        assertThat(Stream.of("/shop/hot/1", "/shop//hot/1", "/shop/HOT/1", "/shop/hot/FREE")
                        .map(path -> outcome(request(gateway + path))))
                .containsOnly("204 hot");
        assertThat(outcome(request(gateway + "/shop/hot/free"))).isEqualTo("204 all");

        own.getBean(ChangeService.class).rollback(0, request);
        assertThat(outcome(request(gateway + "/shop/hot/1"))).isEqualTo("204 all");
    }

    @Test
    void aBroaderRouteToTheSameBackEndIsNoWayAroundARoutesGuards() {
        assertThat(outcome(request(gateway + "/shop//cart/1"))).isEqualTo("204 cart");

        assertThat(Stream.of(
                                "/shop/cart/1",
                                "/shop//cart/1",
                                "//shop/cart/1",
                                "/shop/./cart/1",
                                "/shop/cart%2F1",
                                "/shop/CART/1",
                                "/shop/cart/1//")
                        .map(path -> outcome(request(gateway + path))))
                .containsOnly("429 cart");
        assertThat(outcome(request(gateway + "/shop//cart/1/more"))).isEqualTo("204 all");
        assertThat(outcome(request(gateway + "/shop//cart/1").POST(HttpRequest.BodyPublishers.ofString("a"))))
                .isEqualTo("204 all");
    }

    @Test
    void aPrefixFromAHeaderCountsAsItDoesForTheRoutes() {
        assertThat(outcome(request(gateway + "/orders/1").header("X-Forwarded-Prefix", "/shop")))
                .isEqualTo("204 orders");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/shop/x/../orders/1",
                "/shop/../orders/1",
                "/shop/x/%2e%2E/orders/1",
                "/shop/x/..;a/orders/1",
                "/shop/x%2F..%2Forders/1",
                "/actuator/../shop/orders/1"
            })
    void aPathThatClimbsIsRefused(String path) {
        HttpResponse<String> reply = send(request(gateway + path));

        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(reply.body()).contains("ambiguous-path");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/actuator/env", "/actuator/info/x", "/actuator//health", "/ACTUATOR/health", "/livez"})
    void whatLooksLikeTheActuatorAndIsPassedOnIsCharged(String path) {
        assertThat(outcome(request(gateway + path))).isEqualTo("204 all");
    }

    @Test
    void theGatewaysOwnActuatorIsSparedAndNoOtherMethodSlipsThroughIt() {
        assertThat(Stream.of("/actuator", "/actuator/health", "/actuator/info")
                        .map(path -> outcome(request(gateway + path))))
                .containsOnly("200 spared");
        assertThat(outcome(request(gateway + "/actuator/info").POST(HttpRequest.BodyPublishers.noBody())))
                .isEqualTo("405 spared");
    }

    @Test
    void withAManagementPortTheActuatorIsSparedThereAndOnlyThere() {
        ConfigurableApplicationContext apart = start(
                "management.server.port=0",
                "management.server.address=127.0.0.1",
                "management.endpoint.health.probes.add-additional-paths=true");
        String management = "http://127.0.0.1:" + apart.getEnvironment().getProperty("local.management.port");

        assertThat(outcome(request(management + "/actuator/health"))).isEqualTo("200 spared");
        assertThat(outcome(request(Servers.url(apart) + "/livez"))).isEqualTo("200 spared");
        assertThat(outcome(request(Servers.url(apart) + "/actuator/health"))).isEqualTo("204 all");
    }

    @Test
    void turnedOffTheRoutesStillLoadAndAClientStillCannotStateAPriority() {
        String off = Servers.url(start("resilience.enabled=false", "resilience.http.canaries.next.share=100%"));

        assertThat(outcome(request(off + "/shop/orders/1"))).isEqualTo("204 spared");
        assertThat(send(request(off + "/shop/orders/1").header("Resilience-Priority", "P0"))
                        .headers()
                        .allValues("Heard"))
                .containsExactly("null");
    }
}
