package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.RateLimited;
import dev.resilience.web.CallerResolver;
import dev.resilience.web.LoudestCallers;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;
import reactor.core.publisher.Mono;

/** Rules in an application under /shop/app, among filters that authenticate, rewrite requests and allow origins. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class WebEnvironmentContract {
    static final String BASE = "/shop/app";

    Server server;

    abstract Server start(String settings);

    @BeforeAll
    void startServer() {
        server = start("spring.config.import=classpath:http-environment.yml");
    }

    @AfterAll
    void stopServer() {
        server.close();
    }

    @RestController
    static class Api {
        @GetMapping({
            "",
            "/",
            "/items/{id}",
            "/livez/{id}",
            "/user",
            "/shared",
            "/by-filter",
            "/by-chain",
            "/by-mapping",
            "/tenant"
        })
        String routed() {
            return "routed";
        }

        @DeleteMapping("/orders")
        String delete() {
            return "deleted";
        }

        @GetMapping("/annotated")
        @RateLimited(name = "annotated", rate = "1/h", per = "user")
        Mono<String> annotated() {
            return Mono.just("ok");
        }

        /** Stands in for the look-up of an API key. */
        @Bean
        static CallerResolver callers() {
            return (request, principal) -> new CallerResolver.Caller(
                    request.getHeaders().getFirst("X-Key"),
                    tenantOf(request.getHeaders().getFirst("X-Team")));
        }

        private static String tenantOf(String team) {
            if ("unknowable".equals(team)) {
                throw new IllegalStateException("The store of keys is down");
            }
            return team;
        }
    }

    static CorsConfiguration allowing() {
        CorsConfiguration cors = new CorsConfiguration();
        cors.addAllowedOrigin(RuledServer.ORIGIN);
        return cors;
    }

    HttpResponse<String> get(String path, String... headers) {
        return server.send(server.request(BASE + path).headers(headers));
    }

    List<Integer> statuses(String path, String header, String... values) {
        return Stream.of(values)
                .map(value -> get(path, header, value).statusCode())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "/",
                "/items/1",
                "/%69tems/1",
                "/items;a=b/1;c",
                "/items/1/",
                "//items/1",
                "/items//1",
                "/ITEMS/1",
                "/items/1/2",
                "/x/../items/1",
                "/items/%2e%2e%2e",
                "/items%3Ba/1",
                "/livez/probe"
            })
    void aRequestIsChargedIfSpringRoutesItToThePathOrAFileHandlerWouldTakeItForThat(String path) {
        HttpResponse<String> reply = server.get(BASE + path);

        assertThat(reply.headers().firstValue("RateLimit").isPresent())
                .as("charged, with status %d", reply.statusCode())
                .isEqualTo(reply.body().equals("routed")
                        || List.of("/items/1/", "//items/1", "/items//1", "/x/../items/1", "/items%3Ba/1")
                                .contains(path));
    }

    @Test
    void aRequestThatAFilterRewritesMeetsTheLimitsOfWhatItBecameAndEachOnce() {
        HttpRequest.Builder form = server.request(BASE + "/orders/")
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString("_method=DELETE"));

        assertThat(server.send(form).body()).isEqualTo("deleted");
        assertThat(server.send(form).body()).isEqualTo("deleted");
        assertThat(server.send(form).body()).contains("\"guard\":\"deletes\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/user", "/annotated"})
    void aResolversUserHasAnAllowanceOfItsOwn(String path) {
        assertThat(statuses(path, "X-Key", "ann", "bob", "ann")).containsExactly(200, 200, 429);
    }

    @Test
    void aResolversTenantHasItsTierAndMeetsTheListsAndAResolverThatFailsLetsNobodyIn() {
        assertThat(statuses("/tenant", "X-Team", "small", "small", "acme", "acme", "acme"))
                .containsExactly(200, 429, 200, 200, 429);
        assertThat(statuses("/tenant", "X-Team", "friend", "friend", "gone", "unknowable"))
                .containsExactly(200, 200, 403, 500);
    }

    @Test
    void anAnnotationsRefusalIsNotDescribedAsARulesRoom() {
        get("/annotated", "X-Key", "eager");

        assertThat(get("/annotated", "X-Key", "eager").headers().allValues("RateLimit"))
                .singleElement()
                .asString()
                .startsWith("\"annotated\";r=0;");
    }

    @Test
    void aUserFromAFilterWithNoOrderHasAnAllowanceOfItsOwn() {
        assertThat(statuses("/user", "X-Login", "cy", "dee", "cy", "spammer")).containsExactly(200, 200, 429, 403);
    }

    @Test
    void aDeniedUserSpendsNothingOfWhatOthersShare() {
        assertThat(statuses("/shared", "X-Key", "spammer", "spammer", "ann", "bob"))
                .containsExactly(403, 403, 200, 429);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/by-filter", "/by-chain", "/by-mapping"})
    void anOriginThatAFilterASecurityChainOrAMappingAllowsCanReadARefusal(String path) {
        get(path, "Origin", RuledServer.ORIGIN);
        HttpResponse<String> refused = get(path, "Origin", RuledServer.ORIGIN);

        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().allValues("Access-Control-Allow-Origin")).containsExactly(RuledServer.ORIGIN);
        HttpResponse<String> denied = get(path, "Origin", RuledServer.ORIGIN, "X-Forwarded-For", "203.0.113.9");
        assertThat(denied.body()).contains("\"reason\":\"denied\"");
        assertThat(denied.headers().allValues("Access-Control-Allow-Origin")).containsExactly(RuledServer.ORIGIN);
        assertThat(get(path, "Origin", "https://other.example").headers().allValues("Access-Control-Allow-Origin"))
                .isEmpty();
    }

    @Test
    void pollingTheActuatorMakesNobodyLoud() {
        LoudestCallers loudest = server.bean(LoudestCallers.class);
        long before = total(loudest);

        assertThat(statuses("/actuator/resiliencecallers", "X-Key", "watcher", "watcher"))
                .containsOnly(200);
        assertThat(total(loudest)).isLessThanOrEqualTo(before);
    }

    private static long total(LoudestCallers loudest) {
        return loudest.top(100).byRequests().stream()
                .mapToLong(LoudestCallers.Count::count)
                .sum();
    }
}
