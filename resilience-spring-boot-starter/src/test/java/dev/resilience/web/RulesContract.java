package dev.resilience.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The same rules on each web stack. The test is a trusted proxy and peer, so that it can play many callers. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RulesContract {
    static final String ORIGIN = "https://shop.example";
    static final List<UserDetails> USERS = Stream.of("ann", "bob", "cy", "dee", "eve", "spammer", "vip")
            .map(name -> User.withUsername(name).password("{noop}secret").build())
            .toList();

    private final AtomicInteger addresses = new AtomicInteger();

    /** Netty servers share their event loops, so none is closed while another is in use. */
    private final List<Server> running = new ArrayList<>();

    Server server;

    abstract Server start(String... properties);

    @BeforeAll
    void startServer() {
        server = start("spring.config.import=classpath:http-rules.yml");
    }

    @AfterAll
    void stopServer() {
        running.forEach(Server::close);
        server.close();
    }

    @RestController
    static class Api {
        static final AtomicInteger calls = new AtomicInteger();

        @CrossOrigin(ORIGIN)
        @RequestMapping({"/ip/**", "/user", "/layered", "/tenant", "/key", "/post", "/open", "/canary", "/shadow"})
        String plain() {
            return "call " + calls.incrementAndGet();
        }

        @GetMapping("/async")
        CompletableFuture<String> async() {
            return CompletableFuture.supplyAsync(
                    () -> "later", CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS));
        }

        @GetMapping("/annotated")
        @RateLimited(name = "annotated", rate = "1/h", per = "ip")
        Mono<String> annotated() {
            return Mono.just("ok");
        }

        @GetMapping({"/timed/never", "/never"})
        @CircuitBreaker(name = "partner", window = "1")
        Mono<String> never() {
            calls.incrementAndGet();
            return Mono.never();
        }

        @GetMapping({"/timed/hang", "/timed/long/hang"})
        Mono<String> hang() {
            return Mono.delay(Duration.ofMillis(1500)).thenReturn("late");
        }

        @GetMapping(path = "/timed/stream", produces = "text/event-stream")
        Flux<String> stream() {
            return Flux.just("first")
                    .concatWith(Mono.delay(Duration.ofMillis(1200)).thenReturn("last"));
        }
    }

    String newAddress() {
        return "198.51.100." + addresses.incrementAndGet();
    }

    HttpRequest.Builder from(String address, String path) {
        return server.request(path).header("X-Forwarded-For", address);
    }

    static String login(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(StandardCharsets.UTF_8));
    }

    HttpRequest.Builder as(String user, String address, String path) {
        return from(address, path).header("Authorization", login(user, "secret"));
    }

    int status(HttpRequest.Builder request) {
        return server.send(request).statusCode();
    }

    List<Integer> statuses(int times, HttpRequest.Builder request) {
        return IntStream.range(0, times).mapToObj(i -> status(request)).toList();
    }

    @Test
    void everyLimitedReplySaysWhereTheCallerStandsAndARefusalSaysWhenToReturn() {
        HttpRequest.Builder request = from(newAddress(), "/ip/a");
        HttpResponse<String> first = server.send(request);
        server.send(request);
        HttpResponse<String> refused = server.send(request);

        assertThat(first.headers().allValues("RateLimit-Policy")).containsExactly("\"per-ip\";q=2;w=3600");
        assertThat(first.headers().allValues("RateLimit")).containsExactly("\"per-ip\";r=1;t=1800");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(refused.body()).contains("\"reason\":\"rate-limited\"", "\"guard\":\"per-ip\"");
        long wait = refused.headers().firstValueAsLong("Retry-After").orElseThrow();
        assertThat(wait).isBetween(1700L, 1800L);
        assertThat(refused.headers().allValues("RateLimit")).containsExactly("\"per-ip\";r=0;t=" + wait);
        assertThat(refused.headers().allValues("RateLimit-Policy")).hasSize(1);
    }

    @Test
    void whatAClientPutsBeforeTheProxysEntryDoesNotChangeItsAddress() {
        String real = newAddress();
        assertThat(IntStream.range(0, 3)
                        .map(i -> status(from(newAddress() + ", " + real + ":" + (4000 + i) + ", 127.0.0.1", "/ip/a"))))
                .containsExactly(200, 200, 429);
    }

    @Test
    void anIpv6CallerIsItsWhole64InRulesAndAnnotationsAlike() {
        assertThat(Stream.of("2001:db8:1:1::1", "[2001:DB8:1:1::2]:80", "2001:db8:1:1:f::3", "2001:db8:1:2::1")
                        .map(address -> status(from(address, "/ip/a"))))
                .containsExactly(200, 200, 429, 200);
        assertThat(Stream.of("2001:db8:2:1::1", "2001:db8:2:1::2", "2001:db8:2:2::1")
                        .map(address -> status(from(address, "/annotated"))))
                .containsExactly(200, 429, 200);
    }

    @Test
    void failedLoginsCountAgainstTheAddress() {
        assertThat(statuses(3, from(newAddress(), "/ip/a").header("Authorization", login("ann", "guess"))))
                .containsExactly(401, 401, 429);
    }

    @Test
    void aUserIsLimitedFromAnyAddressAndAnAnonymousCallerByAddress() {
        assertThat(Stream.of("ann", "ann", "bob").map(user -> status(as(user, newAddress(), "/user"))))
                .containsExactly(200, 429, 200);
        assertThat(statuses(2, from(newAddress(), "/user"))).containsExactly(200, 429);
        assertThat(status(from(newAddress(), "/user"))).isEqualTo(200);
    }

    @Test
    void aRefusalAfterAuthenticationUsesUpNothingBeforeIt() {
        String office = newAddress();
        assertThat(statuses(5, as("cy", office, "/layered"))).containsExactly(200, 429, 429, 429, 429);
        assertThat(status(as("dee", office, "/layered"))).isEqualTo(200);
        assertThat(server.send(as("eve", office, "/layered")).body()).contains("\"guard\":\"per-ip\"");
    }

    @Test
    void eachTenantHasItsOwnAllowanceByItsTier() {
        assertThat(statuses(3, server.request("/tenant").header("X-Tenant", "small")))
                .containsExactly(200, 429, 429);
        assertThat(statuses(4, server.request("/tenant").header("X-Tenant", "acme")))
                .containsExactly(200, 200, 200, 429);
    }

    @Test
    void aHeaderKeyMayBeHugeAndAMissingOneIsStillLimited() {
        String huge = "\"<k>".repeat(1000);
        assertThat(statuses(2, server.request("/key").header("X-Key", huge))).containsExactly(200, 429);
        assertThat(status(server.request("/key").header("X-Key", huge + "2"))).isEqualTo(200);
        assertThat(statuses(2, server.request("/key"))).containsExactly(200, 429);
    }

    @Test
    void everySpellingThatSpringRoutesToThePathIsCharged() {
        String address = newAddress();
        assertThat(Stream.of("/%69p/a", "/ip", "/ip/b/c/").map(path -> status(from(address, path))))
                .containsExactly(200, 200, 429);
        assertThat(status(from(address, "/ipx"))).isEqualTo(404);
    }

    @Test
    void aRuleCoversOnlyItsMethodsAndGetIncludesHead() {
        String address = newAddress();
        assertThat(statuses(3, from(address, "/post"))).containsOnly(200);
        assertThat(statuses(3, from(address, "/post").POST(HttpRequest.BodyPublishers.noBody())))
                .containsExactly(200, 200, 429);
        assertThat(status(from(address, "/async").method("HEAD", HttpRequest.BodyPublishers.noBody())))
                .isEqualTo(429);
    }

    @Test
    void anAsynchronousRequestIsChargedOnce() {
        assertThat(statuses(3, from(newAddress(), "/async"))).containsExactly(200, 200, 429);
    }

    @Test
    void deniedCallersGet403AndAllowedOnesNoLimit() {
        assertThat(server.send(from("203.0.113.9", "/open")).body()).contains("\"status\":403", "denied");
        assertThat(status(from("::ffff:203.0.113.9", "/open"))).isEqualTo(403);
        assertThat(status(as("spammer", newAddress(), "/open"))).isEqualTo(403);
        assertThat(status(server.request("/open").header("X-Tenant", "gone"))).isEqualTo(403);
        assertThat(statuses(4, from("192.0.2.7", "/layered"))).containsOnly(200);
        assertThat(statuses(4, as("vip", newAddress(), "/user"))).containsOnly(200);
    }

    @Test
    void aListChangesAtRunTimeAndTrustDoesNot() {
        Resilience resilience = server.bean(Resilience.class);
        String address = newAddress();
        resilience.change("http.deny", "ip:" + address);
        assertThat(status(from(address, "/open"))).isEqualTo(403);
        assertThatThrownBy(() -> resilience.change("http.deny", "ip:example.com"))
                .hasMessageContaining("not an address");
        assertThat(status(from(address, "/open"))).isEqualTo(403);
        resilience.change("http.deny", "");
        assertThat(status(from("203.0.113.9", "/open"))).isEqualTo(200);
        resilience.reset("http.deny");
        assertThatThrownBy(() -> resilience.change("http.trusted-peers", "10.0.0.1"))
                .hasMessageContaining("cannot be changed at run time");
    }

    @Test
    void aLimitInShadowModeRefusesNothingAndIsNotAdvertised() {
        assertThat(statuses(3, server.request("/shadow"))).containsOnly(200);
        assertThat(server.get("/shadow").headers().firstValue("RateLimit")).isEmpty();
    }

    @Test
    void aPageOnAnAllowedOriginCanReadARefusal() {
        String address = newAddress();
        statuses(2, from(address, "/ip/a"));
        HttpResponse<String> preflight = server.send(from(address, "/ip/a")
                .method("OPTIONS", HttpRequest.BodyPublishers.noBody())
                .headers("Origin", ORIGIN, "Access-Control-Request-Method", "GET"));
        HttpResponse<String> refused = server.send(from(address, "/ip/a").header("Origin", ORIGIN));

        assertThat(preflight.statusCode()).isEqualTo(200);
        assertThat(preflight.headers().allValues("Access-Control-Allow-Origin")).containsExactly(ORIGIN);
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().allValues("Access-Control-Allow-Origin")).containsExactly(ORIGIN);
        assertThat(refused.headers().allValues("Access-Control-Expose-Headers").toString())
                .contains("Retry-After");
        assertThat(server.send(from(address, "/ip/a").header("Origin", "https://other.example"))
                        .headers()
                        .map())
                .doesNotContainKey("Access-Control-Allow-Origin");
    }

    @Test
    void theActuatorNamesTheLoudestCallers() {
        statuses(30, from("192.0.2.99", "/tenant").header("X-Tenant", "noisy"));

        assertThat(server.get("/actuator/resiliencecallers").body())
                .contains("{\"caller\":\"tenant:noisy\",\"count\":30}", "{\"caller\":\"ip:192.0.2.99\",\"count\":29}");
    }

    @Test
    void aRulesTimeoutEndsTheRequestAndTheMostSpecificPathWins() {
        HttpResponse<String> reply = server.get("/timed/hang");

        assertThat(reply.statusCode()).isEqualTo(504);
        assertThat(reply.body()).contains("http-timed", "800 ms");
        assertThat(server.get("/timed/long/hang").body()).isEqualTo("late");
    }

    @Test
    void aStreamThatHasBegunOutlivesTheTimeout() {
        assertThat(server.get("/timed/stream").body()).contains("first", "last");
    }

    @Test
    void aPeersDeadlineEndsTheRequestAndNeverCountsAgainstABreaker() {
        for (int i = 0; i < 2; i++) {
            assertThat(status(server.request("/never").header("Resilience-Timeout-Ms", "100")))
                    .isEqualTo(504);
        }
        assertThat(Apps.count(server.bean(Resilience.class), Kind.CIRCUIT_BREAKER, "partner", "failure"))
                .isZero();
    }

    @Test
    void aRequestWhoseTimeIsGoneIsAnsweredWithoutWorkOrCharge() {
        String address = newAddress();
        int before = Api.calls.get();

        assertThat(statuses(3, from(address, "/ip/a").header("Resilience-Timeout-Ms", "0")))
                .containsOnly(504);
        assertThat(Api.calls).hasValue(before);
        assertThat(statuses(2, from(address, "/ip/a").header("Resilience-Timeout-Ms", "soon")))
                .containsOnly(200);
    }

    @Test
    void metersCompareACanarysVariants() {
        MeterRegistry meters = server.bean(MeterRegistry.class);
        server.send(server.request("/canary").header("Cookie", "beta=1"));
        server.send(server.request("/canary").header("X-Region", "eu"));
        server.send(server.request("/canary").header("X-Region", "us"));

        Function<String, Double> count = variant -> meters.get("resilience.canary.requests")
                .tags("name", "search", "variant", variant, "outcome", "success")
                .functionTimer()
                .count();
        await().untilAsserted(() ->
                assertThat(Stream.of("canary", "stable").map(count)).containsExactly(2.0, 1.0));
    }

    @Test
    void withNoTrustListEveryInventedHeaderIsIgnoredAndTheActuatorStaysOpen() {
        Server plain = start(
                "server.forward-headers-strategy=" + hostileStrategy(),
                "resilience.http.trusted-proxies=" + (hostileStrategy().equals("native") ? "10.9.9.9" : ""),
                "resilience.rate-limits.all.rate=2/h",
                "resilience.rate-limits.all.per=ip",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.limits=all");
        running.add(plain);
        assertThat(IntStream.range(0, 3)
                        .map(i -> plain.send(plain.request("/open")
                                        .headers("X-Forwarded-For", newAddress(), "Forwarded", "for=" + newAddress())
                                        .headers("Resilience-Timeout-Ms", "0", "Resilience-Priority", "P0"))
                                .statusCode()))
                .containsExactly(200, 200, 429);
        assertThat(plain.get("/actuator/health").statusCode()).isEqualTo(200);
    }

    /** The strategy under which this stack shows the application an address that the client wrote. */
    abstract String hostileStrategy();
}
