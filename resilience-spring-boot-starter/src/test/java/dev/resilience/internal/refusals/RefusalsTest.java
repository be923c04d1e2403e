package dev.resilience.internal.refusals;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Guard;
import dev.resilience.core.Resilience;
import dev.resilience.internal.fleet.FleetReporter;
import dev.resilience.web.CallerResolver;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class RefusalsTest {
    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

    @RestController
    static class Shop {
        @GetMapping("/api/{id}")
        String api() {
            return "served";
        }

        @GetMapping("/price/{id}")
        @RateLimited(name = "price", fallback = "listPrice")
        CompletableFuture<String> price() {
            return CompletableFuture.completedFuture("own price");
        }

        CompletableFuture<String> listPrice() {
            return CompletableFuture.completedFuture("list price");
        }
    }

    static class Users {
        final AtomicInteger asked = new AtomicInteger();

        @Bean
        CallerResolver resolver() {
            return (request, principal) -> {
                asked.incrementAndGet();
                String user = request.getHeaders().getFirst("X-User");
                return user == null ? null : new CallerResolver.Caller(user, "acme");
            };
        }
    }

    static class Traces {
        final AtomicBoolean on = new AtomicBoolean();
        final Set<String> ids = ConcurrentHashMap.newKeySet();

        @Bean
        Tracing brave() {
            return Tracing.newBuilder()
                    .addSpanHandler(new SpanHandler() {
                        @Override
                        public boolean begin(TraceContext context, MutableSpan span, TraceContext parent) {
                            ids.add(context.traceIdString());
                            return true;
                        }
                    })
                    .build();
        }

        @Bean
        Tracer tracer(Tracing brave) {
            return new BraveTracer(brave.tracer(), new BraveCurrentTraceContext(brave.currentTraceContext()));
        }

        @Bean
        ObservationRegistry observations(Tracer tracer) {
            ObservationRegistry registry = ObservationRegistry.create();
            registry.observationConfig()
                    .observationPredicate((name, context) -> on.get())
                    .observationHandler(new DefaultTracingObservationHandler(tracer));
            return registry;
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Contract {
        private final WebApplicationType stack;
        Server server;

        Contract(WebApplicationType stack) {
            this.stack = stack;
        }

        @BeforeAll
        void start() {
            server = new Server(
                    stack,
                    List.of(Shop.class, Users.class, Traces.class),
                    "management.endpoint.resiliencechanges.access=unrestricted",
                    "spring.application.instance-id=one",
                    "resilience.http.trusted-proxies=127.0.0.1",
                    "resilience.http.deny=203.0.113.0/24",
                    "resilience.rate-limits.api.rate=1/d",
                    "resilience.rate-limits.api.per=user",
                    "resilience.rate-limits.price.rate=1/d",
                    "resilience.rate-limits.price.per=user",
                    "resilience.rate-limits.job.rate=1/d",
                    "resilience.rate-limits.job.standalone=true",
                    "resilience.http.rules.api.path=/api/**",
                    "resilience.http.rules.api.limits=api");
        }

        @AfterAll
        void stop() {
            server.close();
        }

        private HttpRequest.Builder as(String user, String path) {
            return server.request(path).header("X-User", user);
        }

        private int status(HttpRequest.Builder request) {
            return server.send(request).statusCode();
        }

        private JsonNode search(String words) {
            return JsonMapper.shared()
                    .readTree(server.get("/actuator/resiliencecallers/refusals?q="
                                    + URLEncoder.encode(words, UTF_8).replace("+", "%20"))
                            .body());
        }

        private JsonNode onlyRecord(String words) {
            JsonNode found = search(words).get("refusals");
            assertThat(found).hasSize(1);
            assertThat(found.get(0).get("count").asInt()).isEqualTo(1);
            return found.get(0);
        }

        @Test
        void aRulesRefusalNamesItsCallerRouteAndTraceButNoRawPath() {
            HttpRequest.Builder request =
                    as("Ann", "/api/secret?token=secret").header("traceparent", "00-" + TRACE + "-00f067aa0ba902b7-01");
            assertThat(List.of(status(request), status(request))).containsExactly(200, 429);

            JsonNode record = onlyRecord("ANN rate-limited");
            assertThat(record.get("callers").toString()).isEqualTo("[\"user:Ann\",\"tenant:acme\",\"ip:127.0.0.1\"]");
            assertThat(record.get("route").asString()).startsWith("GET /api/");
            assertThat(record.get("guard").asString()).isEqualTo("api");
            assertThat(record.get("instance").asString()).isEqualTo("one");
            assertThat(onlyRecord(TRACE)).isEqualTo(record);
            assertThat(search("").toString()).doesNotContain("secret");
        }

        @Test
        void aTracerGivesTheTraceIdOfARequestThatBringsNone() {
            Traces traces = server.bean(Traces.class);
            status(as("tom", "/api/1"));
            traces.on.set(true);
            status(as("tom", "/api/1"));
            traces.on.set(false);

            assertThat(traces.ids)
                    .containsExactly(onlyRecord("tom").get("traceId").asString());
        }

        @Test
        void aRefusalThatAFallbackAnsweredIsRecordedWithoutAskingTheResolverAgain() {
            AtomicInteger asked = server.bean(Users.class).asked;
            asked.set(0);
            assertThat(server.send(as("bea", "/price/1")).body()).isEqualTo("own price");
            int whenServed = asked.getAndSet(0);
            assertThat(server.send(as("bea", "/price/1")).body()).isEqualTo("list price");
            assertThat(asked).hasValue(whenServed);

            JsonNode record = onlyRecord("bea");
            assertThat(record.get("method").asString()).isEqualTo("Shop.price()");
            assertThat(record.get("route").asString()).isEqualTo("GET /price/{id}");
        }

        @Test
        void aCallerOfExactlyThatNameComesBeforeNewerOnesThatBeginWithIt() {
            for (String user : List.of("u42", "u42", "u420", "u420", "u421", "u421")) {
                status(as(user, "/api/1"));
            }

            JsonNode found = search("u42").get("refusals");
            assertThat(found).hasSize(3);
            assertThat(found.get(0).get("callers").get(0).asString()).isEqualTo("user:u42");
        }

        @Test
        void aLambdaOutsideARequestIsRecordedWithNoCaller() {
            Guard guard = server.bean(Resilience.class).guard("job");
            assertThat(List.of(guard.call(() -> 1, refusal -> 0), guard.call(() -> 1, refusal -> 0)))
                    .containsExactly(1, 0);

            assertThat(onlyRecord("job").get("callers")).isEmpty();
        }

        @Test
        void aDeniedCallerLeadsToTheEntryThatBlocksIt() {
            assertThat(status(server.request("/secret").header("X-Forwarded-For", "203.0.113.7")))
                    .isEqualTo(403);

            assertThat(onlyRecord("203.0.113.7").get("guard").asString()).isEqualTo("http.deny");
            JsonNode callers = search("denied").get("callers");
            assertThat(callers.get("ip:203.0.113.7").get("blockedBy").toString())
                    .isEqualTo("[\"203.0.113.0/24\"]");
        }

        @Test
        void aCustomerIsFoundByItsWholeAddressInAnySpelling() {
            for (String address : List.of("2001:db8:1:2:a::7", "198.51.100.9")) {
                HttpRequest.Builder request = server.request("/api/1").header("X-Forwarded-For", address);
                assertThat(List.of(status(request), status(request))).containsExactly(200, 429);
            }

            assertThat(List.of("2001:db8:1:2:a::7", "IP:2001:0DB8:1:2:A:0:0:7 api", "2001:db8:1:2::/64", "2001:db8:1"))
                    .allSatisfy(
                            words -> assertThat(onlyRecord(words).toString()).contains("ip:2001:db8:1:2::/64"));
            assertThat(onlyRecord("::ffff:198.51.100.9").toString()).contains("ip:198.51.100.9");
            assertThat(search("2001:db8:1:3:a::7").get("refusals")).isEmpty();
        }

        @Test
        void aLoudCallerLeadsToTheSettingThatLimitsIt() {
            String user = "c".repeat(100) + "@example.com";
            assertThat(List.of(status(as(user, "/api/1")), status(as(user, "/api/1"))))
                    .containsExactly(200, 429);

            JsonNode actions = JsonMapper.shared()
                    .readTree(server.get("/actuator/resiliencecallers").body())
                    .get("callers")
                    .get("user:" + user);
            assertThat(actions.get("block").asString()).isEqualTo("user:" + user);
            String setting = actions.get("limits").get(0).get("setting").asString();
            assertThat(setting).isEqualTo("rate-limits.api.overrides[user:" + user + "]");
            assertThat(server.post("/actuator/resiliencechanges", "{'key':'" + setting + "','value':'1000/s'}")
                            .statusCode())
                    .isEqualTo(200);
            Awaitility.await().until(() -> status(as(user, "/api/1")) == 200);
        }

        @Test
        void aNameThatAListWouldReadAsOtherCallersOffersNoBlock() {
            for (String user : List.of("eve,user:dan", "eve user:dan", "eve" + "e".repeat(300))) {
                status(as(user, "/api/1"));
                status(as(user, "/api/1"));
            }

            assertThat(search("user:eve").get("callers").properties())
                    .filteredOn(each -> each.getKey().startsWith("user:"))
                    .hasSize(3)
                    .noneMatch(each -> each.getValue().hasNonNull("block"));
        }

        @Test
        void withoutTheRedisStoreThereIsNoFleetAndABadSearchSaysWhy() {
            assertThat(server.get("/actuator/resilienceconsole/fleet").body())
                    .isEqualTo("{\"instance\":\"one\",\"shared\":false}");
            assertThat(server.bean(FleetReporter.class).isRunning()).isFalse();
            assertThat(search("x".repeat(301)).get("error").asString()).contains("at most 300");
            assertThat(server.get("/actuator/resiliencecallers/other").statusCode())
                    .isEqualTo(404);
        }
    }

    @Test
    void nothingIsRecordedWhileTheEndpointIsNotExposed() {
        Apps.with(Users.class)
                .run(context -> assertThat(context.getBean(RefusalLog.class).search(new RefusalQuery("")))
                        .isNull());
    }

    @Nested
    class OnTomcat extends Contract {
        OnTomcat() {
            super(WebApplicationType.SERVLET);
        }
    }

    @Nested
    class OnNetty extends Contract {
        OnNetty() {
            super(WebApplicationType.REACTIVE);
        }
    }
}
