package dev.resilience.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The gateway's own CircuitBreaker filter, with no Resilience4j. */
class CircuitBreakerGatewayTest {
    private static ConfigurableApplicationContext backEnd;
    private static ConfigurableApplicationContext gateway;

    @EnableAutoConfiguration
    @RestController
    static class BackEnd {
        @GetMapping("/listed/{status}")
        ResponseEntity<String> listed(@PathVariable int status) {
            return ResponseEntity.status(status).body("back end");
        }

        @GetMapping("/slow")
        Mono<String> slow() {
            return Mono.never();
        }
    }

    @BeforeAll
    static void startAll() {
        backEnd = Servers.backEnd(BackEnd.class, "breakers");
        String listed = "spring.cloud.gateway.server.webflux.routes[0].";
        String slow = "spring.cloud.gateway.server.webflux.routes[1].";
        gateway = Servers.start(
                GatewayTest.Gateway.class,
                listed + "id=listed",
                listed + "uri=" + Servers.url(backEnd),
                listed + "predicates[0]=Path=/listed/**",
                listed + "filters[0].name=CircuitBreaker",
                listed + "filters[0].args.fallbackUri=forward:/fallback",
                listed + "filters[0].args.statusCodes=404,500",
                slow + "id=slow",
                slow + "uri=" + Servers.url(backEnd),
                slow + "predicates[0]=Path=/slow",
                slow + "filters[0]=CircuitBreaker=slowBackEnd",
                "resilience.circuit-breakers.listed.window=2",
                "resilience.circuit-breakers.listed.failure-rate=100%",
                "resilience.circuit-breakers.slow-back-end.window=1",
                "resilience.timeouts.slow-back-end.duration=200ms");
    }

    @AfterAll
    static void stopAll() {
        Servers.stop(gateway, backEnd);
    }

    private static HttpResponse<String> get(String path) {
        return Servers.get(gateway, path);
    }

    @Test
    void theListedStatusesGetTheFallbackAndOpenTheBreaker() {
        assertThat(get("/listed/200").body()).isEqualTo("back end");
        assertThat(get("/listed/500").body()).isEqualTo("fallback");
        assertThat(get("/listed/404").body()).isEqualTo("fallback");

        HttpResponse<String> refused = get("/listed/200");
        assertThat(refused.body()).isEqualTo("fallback");
        assertThat(refused.headers().firstValue("Degraded")).hasValue("listed");
    }

    @Test
    void withNoFallbackATimeoutAnswers504AndAnOpenBreaker503() {
        assertThat(get("/slow").statusCode()).isEqualTo(504);

        HttpResponse<String> refused = get("/slow");
        assertThat(refused.statusCode()).isEqualTo(503);
        assertThat(refused.headers().firstValue("Retry-After")).isPresent();
        assertThat(refused.headers().firstValue("Degraded")).isEmpty();
    }
}
