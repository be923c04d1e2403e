package com.example.shop.servers;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.resilience.core.Guard;
import dev.resilience.core.Resilience;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** What reaches the next service, through a gateway or after a redirect. */
class NextServiceTest {
    private final List<Boolean> heardDeadline = new CopyOnWriteArrayList<>();
    private HttpServer service;
    private String url;

    @BeforeEach
    void start() throws IOException {
        service = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        int port = service.getAddress().getPort();
        url = "http://127.0.0.1:" + port;
        service.createContext("/", exchange -> {
            heardDeadline.add(exchange.getRequestHeaders().containsKey("Resilience-Timeout-Ms"));
            boolean moved = exchange.getRequestURI().getPath().equals("/moved");
            if (moved) {
                exchange.getResponseHeaders().set("Location", "http://localhost:" + port + "/");
            }
            exchange.sendResponseHeaders(moved ? 302 : 204, -1);
            exchange.close();
        });
        service.start();
    }

    @AfterEach
    void stop() {
        service.stop(0);
    }

    /** The status, and the tightest limit that was charged. */
    private static String outcome(HttpResponse<String> reply) {
        return reply.statusCode() + " " + reply.headers().firstValue("RateLimit").orElse("spared").replaceAll("\"|;.*", "");
    }

    @ParameterizedTest
    @CsvSource({"NettyReactive, webflux", "TomcatServlet, webmvc"})
    void noPathPassesAGatewaysRulesBy(String server, String variant) {
        String gateway = "spring.cloud.gateway.server." + variant + ".";
        try (App app = new App(
                server,
                gateway + "enabled=true",
                variant.equals("webmvc") ? "spring.autoconfigure.exclude=" : "",
                gateway + "routes[0].id=all",
                gateway + "routes[0].uri=" + url,
                gateway + "routes[0].predicates[0]=Path=/shop/**,/actuator/env",
                gateway + "routes[0].filters[0]=StripPrefix=1",
                "spring.main.cloud-platform=kubernetes",
                "resilience.http.deny=ip:203.0.113.9",
                "resilience.rate-limits.all.rate=1000/h",
                "resilience.rate-limits.orders.rate=100/h",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.limits=all",
                "resilience.http.rules.orders.path=/shop/orders/**",
                "resilience.http.rules.orders.limits=orders")) {
            assertThat(Stream.of("/shop//orders/1", "/shop/./orders/1", "/shop/x/../orders/1", "/actuator/env", "/actuator/health")
                            .map(path -> outcome(app.get(path))))
                    .containsExactly("204 orders", "204 orders", "400 spared", "204 all", "200 spared");
            assertThat(app.get("/shop/items", "X-Forwarded-For", "192.0.2.1, 203.0.113.9").statusCode()).isEqualTo(403);
        }
    }

    @Test
    void theGatewaysCircuitBreakerFilterWorksWithoutResilience4j() {
        String gateway = "spring.cloud.gateway.server.webflux.";
        try (App app = new App(
                "NettyReactive",
                gateway + "enabled=true",
                gateway + "routes[0].id=shop",
                gateway + "routes[0].uri=" + url,
                gateway + "routes[0].predicates[0]=Path=/shop/**",
                gateway + "routes[0].filters[0].name=CircuitBreaker",
                gateway + "routes[0].filters[0].args.fallbackUri=forward:/open",
                "resilience.circuit-breakers.shop.window=10")) {
            assertThat(app.get("/shop/items").statusCode()).isEqualTo(204);
            app.context.getBean(Resilience.class).change("circuit-breakers.shop.mode", "open");
            assertThat(app.get("/shop/items").body()).isEqualTo("ok");
        }
    }

    @Test
    void noClientTakesTheDeadlineToAHostThatIsNotListed() throws Exception {
        try (App app = new App(
                "NettyReactive",
                "resilience.http.propagate-to=127.0.0.1",
                "resilience.timeouts.call.duration=20s",
                "resilience.timeouts.call.standalone=true")) {
            Guard guard = app.context.getBean(Resilience.class).guard("call");
            var beans = app.context.getAutowireCapableBeanFactory();
            var netty = reactor.netty.http.client.HttpClient.create().followRedirect(true);
            for (ClientHttpRequestFactory factory : List.of(
                    new JdkClientHttpRequestFactory(HttpClient.newBuilder().followRedirects(HttpClient.Redirect.NORMAL).build()),
                    new SimpleClientHttpRequestFactory(),
                    new HttpComponentsClientHttpRequestFactory(),
                    new ReactorClientHttpRequestFactory(netty))) {
                RestClient client = ((RestClient.Builder) beans.initializeBean(RestClient.builder(), "own"))
                        .requestFactory(factory)
                        .build();
                guard.call(() -> client.get().uri(url + "/moved").retrieve().toBodilessEntity());
            }
            WebClient client = ((WebClient.Builder) beans.initializeBean(WebClient.builder(), "own"))
                    .clientConnector(new ReactorClientHttpConnector(netty))
                    .build();
            guard.call(() -> client.get().uri(url + "/moved").retrieve().toBodilessEntity().block());

            assertThat(heardDeadline).containsExactly(true, false, true, false, true, false, true, false, true, false);
        }
    }
}
