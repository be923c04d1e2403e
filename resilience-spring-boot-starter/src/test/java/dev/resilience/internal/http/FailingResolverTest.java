package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Resilience;
import dev.resilience.web.CallerResolver;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** The actuator stays in reach while the application's resolver throws or blocks. */
class FailingResolverTest {
    private static final List<String> asked = new CopyOnWriteArrayList<>();
    private static volatile CompletableFuture<Void> released = new CompletableFuture<>();

    @RestController
    static class Api {
        @GetMapping("/open")
        String open() {
            return Thread.currentThread().getName();
        }

        @GetMapping("/limited")
        @RateLimited(rate = "1/h", per = "user")
        String limited() {
            return "ok";
        }

        @Bean
        static CallerResolver callers() {
            return (request, principal) -> {
                asked.add(request.getURI().getPath());
                String key = request.getHeaders().getFirst("X-Key");
                if ("throws".equals(key)) {
                    throw new IllegalStateException("The store of keys is down");
                } else if ("blocks".equals(key)) {
                    released.join(); // Like a socket, it ignores interrupts.
                }
                return new CallerResolver.Caller(principal != null ? principal.getName() : key, null);
            };
        }
    }

    static class SingleSignOn {
        @Bean
        WebFilter principals() {
            return (exchange, chain) -> {
                String name = exchange.getRequest().getHeaders().getFirst("X-Principal");
                return chain.filter(
                        name == null
                                ? exchange
                                : exchange.mutate()
                                        .principal(Mono.just(() -> name))
                                        .build());
            };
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
        void startServer() {
            server = new Server(
                    stack,
                    List.of(Api.class, SingleSignOn.class),
                    "management.endpoint.health.probes.enabled=true",
                    "management.endpoint.health.probes.add-additional-paths=true",
                    "management.endpoint.health.group.own.include=ping",
                    "management.endpoint.health.group.own.additional-path=server:/healthz",
                    "management.endpoint.resiliencechanges.access=unrestricted",
                    "resilience.http.deny=user:spammer");
            status("/open", "ann");
        }

        @AfterAll
        void stopServer() {
            server.close();
        }

        @BeforeEach
        void forgetQuestions() {
            asked.clear();
            released = new CompletableFuture<>();
        }

        @AfterEach
        void release() {
            released.complete(null);
        }

        int status(String path, String key) {
            return server.send(server.request(path).header("X-Key", key)).statusCode();
        }

        int change(String key, String json) {
            return server.send(server.request("/actuator/resiliencechanges")
                            .headers("X-Key", key, "Content-Type", "application/json")
                            .POST(HttpRequest.BodyPublishers.ofString(json.replace('\'', '"'))))
                    .statusCode();
        }

        @Test
        void aHealthProbeNeverAsks() {
            assertThat(Stream.of("/livez", "/readyz", "/healthz", "/actuator/health", "/actuator/health/liveness")
                            .map(path -> status(path, "throws")))
                    .containsOnly(200);
            assertThat(asked).isEmpty();
        }

        @ParameterizedTest
        @ValueSource(strings = {"throws", "blocks"})
        void anOperatorCanStillReadAndChangeSettings(String key) {
            assertThat(status("/actuator/resilience", key)).isEqualTo(200);
            assertThat(change(key, "{'key':'degradation.level','value':'P3'}")).isEqualTo(200);
            server.bean(Resilience.class).reset("degradation.level");
        }

        @Test
        void theActuatorAnswersWhileManyRequestsAreStuckInTheResolver() {
            int many = 8 * Runtime.getRuntime().availableProcessors();
            List<CompletableFuture<Integer>> stuck = Stream.generate(() -> CompletableFuture.supplyAsync(
                            () -> status("/open", "blocks"), task -> new Thread(task).start()))
                    .limit(Math.min(many, 100))
                    .toList();
            await().until(() -> asked.size() == stuck.size());

            assertThat(status("/livez", "ann")).isEqualTo(200);
            assertThat(status("/actuator/resilience", "ann")).isEqualTo(200);
            released.complete(null);
            assertThat(stuck).extracting(CompletableFuture::join).containsOnly(200);
        }

        @Test
        void aResolverThatWorksStillKeepsADeniedUserOutAndAnOperatorFromDenyingThemselves() {
            assertThat(status("/actuator/resilience", "spammer")).isEqualTo(403);
            assertThat(change("ann", "{'key':'http.deny','value':'user:ann'}")).isEqualTo(400);
        }

        @Test
        void theActuatorDoesNotAskWhereNothingDependsOnTheAnswer() {
            Resilience resilience = server.bean(Resilience.class);
            resilience.change("http.deny", "ip:192.0.2.7");
            int status = status("/actuator/resilience", "throws");
            resilience.reset("http.deny");

            assertThat(status).isEqualTo(200);
            assertThat(asked).isEmpty();
        }

        @Test
        void theApplicationsOwnRequestsFailWithIt() {
            assertThat(status("/open", "throws")).isEqualTo(500);
        }

        @Test
        void aMethodThatReturnsNoPublisherKnowsTheResolversUser() {
            assertThat(Stream.of("ann", "bob", "ann").map(key -> status("/limited", key)))
                    .containsExactly(200, 200, 429);
        }
    }

    @Nested
    class OnServlet extends Contract {
        OnServlet() {
            super(WebApplicationType.SERVLET);
        }
    }

    @Nested
    class OnWebFlux extends Contract {
        OnWebFlux() {
            super(WebApplicationType.REACTIVE);
        }

        @Test
        void theHandlerRunsOnTheEventLoopAgain() {
            assertThat(server.get("/open").body()).startsWith("reactor-http-");
        }

        @Test
        void thePrincipalIsTheExchangesWhereSpringSecurityGivesNone() {
            assertThat(server.send(server.request("/open").header("X-Principal", "spammer"))
                            .statusCode())
                    .isEqualTo(403);
        }
    }
}
