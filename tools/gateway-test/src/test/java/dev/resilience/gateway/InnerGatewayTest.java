package dev.resilience.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A gateway between services: it trusts its callers' deadlines, and shares a limit through a Redis that never answers. */
class InnerGatewayTest {
    private static ServerSocket silentRedis;
    private static ConfigurableApplicationContext backEnd;
    private static ConfigurableApplicationContext gateway;

    @EnableAutoConfiguration
    @RestController
    static class BackEnd {
        /** What a service answers when the time that it was sent has run out. */
        @GetMapping("/ran-out")
        ResponseEntity<String> ranOut(@RequestHeader("Resilience-Timeout-Ms") String millis) {
            return ResponseEntity.status(504)
                    .header("Resilience-Ran-Out-Ms", millis)
                    .body("too late");
        }

        @GetMapping("/limited")
        ResponseEntity<String> limited(@RequestParam int left) {
            return ResponseEntity.ok()
                    .header("RateLimit", "\"theirs\";r=" + left + ";t=1")
                    .body("ok");
        }
    }

    @BeforeAll
    static void startAll() throws IOException {
        silentRedis = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        backEnd = Servers.backEnd(BackEnd.class, "inner");
        String route = "spring.cloud.gateway.server.webflux.routes[0].";
        gateway = Servers.start(
                GatewayTest.Gateway.class,
                route + "id=all",
                route + "uri=" + Servers.url(backEnd),
                route + "predicates[0]=Path=/**",
                route + "filters[0]=Resilience=back-end",
                "spring.application.name=gateway",
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + silentRedis.getLocalPort(),
                "spring.data.redis.timeout=1s",
                "resilience.circuit-breakers.back-end.window=1",
                "resilience.rate-limits.ours.rate=100/h",
                "resilience.rate-limits.ours.shared=true",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.limits=ours",
                "resilience.http.rules.all.timeout=1m",
                "resilience.http.propagate-to=127.0.0.1",
                "resilience.http.trusted-peers=127.0.0.1");
    }

    @AfterAll
    static void stopAll() throws IOException {
        silentRedis.close();
        Servers.stop(gateway, backEnd);
    }

    private static HttpResponse<String> get(String path) {
        return Servers.get(gateway, path, "Resilience-Timeout-Ms", "20000");
    }

    @Test
    void aHastyCallerOpensNoBreakerAndHearsThatItsOwnTimeRanOut() {
        for (int i = 0; i < 3; i++) {
            HttpResponse<String> reply = get("/ran-out");

            assertThat(reply.statusCode()).isEqualTo(504);
            assertThat(reply.headers().allValues("Resilience-Ran-Out-Ms")).containsExactly("20000");
        }
    }

    @Test
    void theClientHearsOfTheTighterOfTheGatewaysLimitAndTheBackEnds() {
        assertThat(get("/limited?left=3").headers().allValues("RateLimit")).containsExactly("\"theirs\";r=3;t=1");
        assertThat(get("/limited?left=500").headers().allValues("RateLimit"))
                .singleElement()
                .asString()
                .startsWith("\"ours\"");
    }

    @Test
    void theGatewayStaysUpWithoutRedis() {
        assertThat(get("/actuator/health").statusCode()).isEqualTo(200);
    }
}
