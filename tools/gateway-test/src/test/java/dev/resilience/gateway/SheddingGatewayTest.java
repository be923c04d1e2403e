package dev.resilience.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.web.RefusalWriter;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** A real gateway, on a manual clock, in front of a real back end that sheds. */
class SheddingGatewayTest {
    private static final AtomicInteger arrived = new AtomicInteger();
    private static volatile boolean full = true;

    @EnableAutoConfiguration
    @RestController
    static class BackEnd {
        @GetMapping("/*/items/*")
        String item() {
            arrived.incrementAndGet();
            if (full) {
                throw new OverloadedException("items", Priority.P3, 0);
            }
            return "ok";
        }
    }

    @EnableAutoConfiguration
    @RestController
    @Import({ManualTime.class, CatchAll.class})
    static class Gateway {
        @GetMapping("/fallback")
        String fallback() {
            return "fallback";
        }

        @Bean
        static RefusalWriter refusals() {
            return refusal -> Map.of("gateway", Map.of("reason", refusal.reason()));
        }
    }

    @RestControllerAdvice
    static class CatchAll {
        @ExceptionHandler
        String any(Exception error) {
            return "swallowed";
        }
    }

    private static List<HttpResponse<String>> hundred(ConfigurableApplicationContext gateway, String route) {
        arrived.set(0);
        return IntStream.range(0, 100)
                .mapToObj(id -> Servers.get(gateway, route + "/items/" + id))
                .toList();
    }

    @Test
    void aBackEndThatShedsGetsOnlyProbesAndAllOfP0UntilItRecovers() {
        String routes = "spring.cloud.gateway.server.webflux.routes";
        try (var backEnd = Servers.backEnd(BackEnd.class, "stock");
                var gateway = Servers.start(
                        Gateway.class,
                        routes + "[0].id=adverts",
                        routes + "[0].uri=" + Servers.url(backEnd),
                        routes + "[0].predicates[0]=Path=/adverts/**",
                        routes + "[0].filters[0]=Resilience=adverts, forward:/fallback",
                        routes + "[1].id=rest",
                        routes + "[1].uri=" + Servers.url(backEnd),
                        routes + "[1].predicates[0]=Path=/search/**,/orders/**",
                        "resilience.features.adverts.priority=P3",
                        "resilience.http.rules.search.path=/search/**",
                        "resilience.http.rules.search.priority=P3",
                        "resilience.http.rules.orders.path=/orders/**",
                        "resilience.http.rules.orders.priority=P0")) {
            List<HttpResponse<String>> shed = hundred(gateway, "/search");
            assertThat(shed)
                    .filteredOn(reply -> reply.body().startsWith("{\"gateway\":"))
                    .hasSize(100 - arrived.get());
            assertThat(shed).allSatisfy(reply -> {
                assertThat(reply.statusCode()).isEqualTo(503); // The back end's own choice of status.
                assertThat(reply.headers().allValues("Resilience-Shed")).containsExactly("P3");
                assertThat(reply.body()).contains("\"reason\":\"overloaded\"");
            });
            assertThat(arrived.get()).isBetween(5, 50);

            assertThat(hundred(gateway, "/adverts")).allSatisfy(reply -> {
                assertThat(reply.statusCode()).isEqualTo(200);
                assertThat(reply.headers().allValues("Resilience-Shed")).isEmpty();
                assertThat(reply.body()).isEqualTo("fallback");
            });
            assertThat(arrived.get()).isBetween(5, 50);

            hundred(gateway, "/orders");
            assertThat(arrived).hasValue(100);

            full = false;
            gateway.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
            assertThat(hundred(gateway, "/search"))
                    .extracting(HttpResponse::body)
                    .containsOnly("ok");
        }
    }

    @Test
    void aRoutesRefusalPassesACatchAllAndGetsTheEnvelope() {
        String route = "spring.cloud.gateway.server.webflux.routes[0]";
        try (var gateway = Servers.start(
                Gateway.class,
                route + ".id=limited",
                route + ".uri=no://op",
                route + ".predicates[0]=Path=/limited/**",
                route + ".filters[0]=Resilience=limited",
                "resilience.rate-limits.limited.rate=1/h")) {
            List<HttpResponse<String>> replies = hundred(gateway, "/limited");
            assertThat(replies.get(0).statusCode()).isEqualTo(200);
            assertThat(replies.get(0).headers().allValues("RateLimit-Policy"))
                    .containsExactly("\"limited\";q=1;w=3600");
            assertThat(replies.subList(1, 100)).allSatisfy(reply -> {
                assertThat(reply.statusCode()).isEqualTo(429);
                assertThat(reply.body()).isEqualTo("{\"gateway\":{\"reason\":\"rate-limited\"}}");
            });
        }
    }
}
