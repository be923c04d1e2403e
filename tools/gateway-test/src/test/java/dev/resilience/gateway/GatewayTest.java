package dev.resilience.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.Resilience;
import dev.resilience.web.CallerResolver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** A real gateway in front of two real back ends, which trust it as a peer. */
class GatewayTest {
    private static final AtomicInteger failures = new AtomicInteger();
    private static ConfigurableApplicationContext stable;
    private static ConfigurableApplicationContext next;
    private static ConfigurableApplicationContext gateway;

    @EnableAutoConfiguration
    @RestController
    static class BackEnd {
        @GetMapping({"/search/*", "/reviews/ok", "/adverts/ok", "/orders/ok", "/mine/ok"})
        String name(@Value("${name}") String name) {
            return name;
        }

        @GetMapping("/*/broken")
        ResponseEntity<String> broken() {
            failures.incrementAndGet();
            return ResponseEntity.internalServerError()
                    .header("X-Back-End", "1")
                    .body("the back end's own words");
        }

        @GetMapping("/*/shed")
        String shed() {
            throw new OverloadedException("extras", Priority.P3, 0);
        }

        @GetMapping("/search/client")
        String client(@RequestHeader("X-Forwarded-For") String client) {
            return client;
        }

        @GetMapping("/*/hang")
        Mono<String> hang() {
            return Mono.never();
        }

        @GetMapping({"/orders/headers", "/search/headers"})
        String headers(@RequestHeader HttpHeaders headers) {
            return Stream.of("Priority", "Timeout-Ms", "Tenant")
                    .map(name -> String.valueOf(headers.get("Resilience-" + name)))
                    .collect(Collectors.joining(" "));
        }
    }

    @EnableAutoConfiguration
    @RestController
    static class Gateway {
        @RequestMapping("/fallback")
        String fallback(@RequestParam(defaultValue = "") String q) {
            return "fallback" + q;
        }

        /** Stands in for the look-up of an API key. */
        @Bean
        CallerResolver callers() {
            return (request, principal) -> "secret".equals(request.getHeaders().getFirst("X-Key"))
                    ? new CallerResolver.Caller(null, "acme")
                    : new CallerResolver.Caller(request.getHeaders().getFirst("X-Owner"), null);
        }
    }

    @BeforeAll
    static void startAll() throws IOException {
        stable = Servers.backEnd(BackEnd.class, "stable");
        next = Servers.backEnd(BackEnd.class, "next");
        // Its port stays ours, and it hangs up on every connection.
        ServerSocket dead = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
        Thread hangUp = new Thread(() -> {
            try (dead) {
                while (true) {
                    dead.accept().close();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        hangUp.setDaemon(true);
        hangUp.start();
        gateway = Servers.start(
                Gateway.class,
                "spring.config.import=classpath:gateway.yml",
                "resilience.faults-allowed=true",
                "stable=" + Servers.url(stable),
                "next=" + Servers.url(next),
                "dead=http://127.0.0.1:" + dead.getLocalPort());
        get("/orders/ok");
    }

    @AfterAll
    static void stopAll() {
        // They share their event loops, so the check that closes a context comes last.
        try {
            mistakesInRoutesJoinTheStartUpReport();
        } finally {
            Servers.stop(gateway, stable, next);
        }
    }

    private static void mistakesInRoutesJoinTheStartUpReport() {
        String route = "spring.cloud.gateway.server.webflux.routes[0].";
        assertThatThrownBy(() -> Servers.start(
                        Gateway.class,
                        route + "id=one",
                        route + "uri=" + Servers.url(stable),
                        route + "predicates[0]=Canary=nothing",
                        route + "filters[0]=Resilience=revews",
                        "resilience.circuit-breakers.reviews.window=3"))
                .hasStackTraceContaining("gateway route one: no guard is named \"revews\"")
                .hasStackTraceContaining("gateway route one: There is no \"nothing\" among resilience.http.canaries")
                .hasStackTraceContaining("nothing uses this name");
    }

    private static HttpResponse<String> get(String path, String... headers) {
        return Servers.get(gateway, path, headers);
    }

    private static List<Integer> usersOnTheNewSearch() {
        return IntStream.range(0, 100)
                .filter(user -> get("/search/x", "X-User", "user" + user).body().equals("next"))
                .boxed()
                .toList();
    }

    @Test
    void aCanaryRoutesAStableShareThatOnlyGrowsAndZeroRollsBack() {
        Resilience resilience = gateway.getBean(Resilience.class);
        List<Integer> few = usersOnTheNewSearch();
        resilience.change("http.canaries.new-search.share", "60%");

        assertThat(few).hasSizeBetween(10, 30);
        assertThat(usersOnTheNewSearch()).containsAll(few).hasSizeBetween(48, 72);
        resilience.change("http.canaries.new-search.share", "0.001%");
        assertThat(get("/search/x", "Cookie", "beta=1").body()).isEqualTo("next");
        resilience.change("http.canaries.new-search.share", "0%");
        assertThat(get("/search/x", "X-User", "user" + few.get(0), "Cookie", "beta=1")
                        .body())
                .isEqualTo("stable");
        resilience.reset("http.canaries.new-search.share");
    }

    @Test
    void aDrillReachesARoute() {
        Resilience resilience = gateway.getBean(Resilience.class);
        resilience.change("faults.adverts.fail", true);
        String drilled = get("/adverts/ok").body();
        resilience.reset("faults.adverts.fail");
        assertThat(List.of(drilled, get("/adverts/ok").body())).containsExactly("fallback", "stable");
    }

    @Test
    void rulesRefuseAtTheGateway() {
        assertThat(IntStream.range(0, 3)
                        .map(i -> get("/search/limited", "X-Key", "one").statusCode()))
                .containsExactly(200, 200, 429);
        assertThat(get("/search/limited", "X-Key", "two").headers().allValues("RateLimit"))
                .containsExactly("\"per-key\";r=1;t=1800");
    }

    @Test
    void aRoutesLimitCountsEachUserApart() {
        assertThat(Stream.of("ann", "bob", "ann")
                        .map(user -> get("/mine/ok", "X-Owner", user).statusCode()))
                .containsExactly(200, 200, 429);
    }

    @Test
    void aFailingRouteFallsBackAndItsBreakerThenSparesTheBackEnd() {
        int before = failures.get();
        for (int i = 0; i < 6; i++) {
            HttpResponse<String> reply = get("/reviews/broken?q=%20a");

            assertThat(reply.statusCode()).isEqualTo(200);
            assertThat(reply.body()).isEqualTo("fallback a");
            assertThat(reply.headers().allValues("Degraded")).containsExactly("reviews");
            assertThat(reply.headers().allValues("X-Back-End")).isEmpty();
        }
        assertThat(failures).hasValue(before + 3);
        assertThat(get("/search/x").statusCode()).isEqualTo(200);
    }

    @Test
    void withNoFallbackTheBackEndsReplyPassesAndNeitherSheddingNorA404CountsAgainstIt() {
        for (int i = 0; i < 4; i++) {
            assertThat(get("/orders/shed").headers().allValues("Resilience-Shed"))
                    .containsExactly("P3");
        }
        for (int i = 0; i < 4; i++) {
            assertThat(get("/orders/missing").statusCode()).isEqualTo(404);
        }
        HttpResponse<String> broken = get("/orders/broken");

        assertThat(broken.statusCode()).isEqualTo(500);
        assertThat(broken.body()).isEqualTo("the back end's own words");
        assertThat(get("/orders/ok").body()).isEqualTo("stable");
    }

    @Test
    void aRouteFallsBackWhenItsBackEndHangsOrIsDeadOrItsFeatureIsSwitchedOff() {
        Resilience resilience = gateway.getBean(Resilience.class);

        assertThat(get("/adverts/hang").body()).isEqualTo("fallback");
        assertThat(get("/dead/x").body()).isEqualTo("fallback");
        assertThat(get("/adverts/ok").body()).isEqualTo("stable");
        resilience.change("degradation.level", "P3");
        assertThat(get("/adverts/ok").body()).isEqualTo("fallback");
        resilience.reset("degradation.level");
    }

    @Test
    void aBackEndHearsTheGatewaysDeadlinePriorityAndTenantAndNeverTheClients() {
        String[] invented = {"Resilience-Priority", "P1", "Resilience-Timeout-Ms", "1", "Resilience-Tenant", "other"};

        assertThat(get("/search/headers", invented).body()).isEqualTo("null null null");
        assertThat(get("/orders/headers", invented).body()).matches("\\[P0] \\[1\\d{4}] null");
        assertThat(get("/orders/headers", "X-Key", "secret").body()).endsWith("[acme]");
        assertThat(get("/search/client", "X-Forwarded-For", "192.0.2.7").body()).isEqualTo("127.0.0.1");
    }
}
