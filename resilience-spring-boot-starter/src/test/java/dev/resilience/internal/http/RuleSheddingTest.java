package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.core.ManualTime;
import dev.resilience.web.Canaries;
import jakarta.servlet.Filter;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The test serves the queue itself on a manual clock, so what is shed does not depend on this machine's speed. */
class RuleSheddingTest {
    /** Has the shape of a JWT. */
    public record Token(Map<String, Object> getClaims) {}

    @RestController
    static class Api {
        final java.util.Queue<CompletableFuture<String>> queue = new java.util.concurrent.ConcurrentLinkedQueue<>();
        private final Canaries canaries;

        Api(Canaries canaries) {
            this.canaries = canaries;
        }

        @GetMapping({"/core", "/extra"})
        boolean quick() {
            return canaries.includes("beta");
        }

        @GetMapping("/queued")
        CompletableFuture<String> queued() {
            CompletableFuture<String> turn = new CompletableFuture<>();
            queue.add(turn);
            return turn;
        }

        @Bean
        static FilterRegistrationBean<Filter> tokens() {
            FilterRegistrationBean<Filter> filter = new FilterRegistrationBean<>((request, response, chain) -> {
                String tenant = request.getParameter("tenant");
                if (tenant != null) {
                    SecurityContextHolder.getContext()
                            .setAuthentication(new UsernamePasswordAuthenticationToken(
                                    new Token(Map.of("org", tenant)), "", List.of()));
                }
                chain.doFilter(request, response);
            });
            filter.setOrder(0);
            return filter;
        }
    }

    private final HttpClient crowd =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final java.util.Queue<CompletableFuture<?>> replies = new java.util.ArrayDeque<>();

    private void enqueue(Server server) {
        CompletableFuture<?> reply =
                crowd.sendAsync(server.request("/queued").build(), HttpResponse.BodyHandlers.discarding());
        while (!reply.isDone() && server.bean(Api.class).queue.size() == replies.size()) {
            java.util.concurrent.locks.LockSupport.parkNanos(100_000);
        }
        if (!reply.isDone()) {
            replies.add(reply);
        }
    }

    /** One request is served in each step of 10 ms. */
    private void offer(Server server, int perStep, int steps) {
        for (int step = 0; step < steps; step++) {
            IntStream.range(0, perStep).forEach(i -> enqueue(server));
            server.bean(ManualTime.class).advance(Duration.ofMillis(10));
            if (!replies.isEmpty()) {
                server.bean(Api.class).queue.remove().complete("served");
                replies.remove().join();
            }
        }
    }

    @Test
    void underOverloadARequestRanksByItsRuleItsPeerAndItsTenantsClaim() {
        try (Server server = new Server(
                WebApplicationType.SERVLET,
                List.of(ManualTime.class, Api.class),
                "resilience.http.tenant=claim:org",
                "resilience.http.trusted-peers=127.0.0.1",
                "resilience.tenants[0].id=trial",
                "resilience.tenants[0].priority=P3",
                "resilience.http.canaries.beta.include=tenant:acme",
                "resilience.http.rules.core.path=/core",
                "resilience.http.rules.core.priority=P0",
                "resilience.http.rules.queued.path=/queued",
                "resilience.http.rules.queued.priority=P3",
                "resilience.http.rules.rest.path=/**",
                "resilience.http.rules.rest.priority=P3")) {
            assertThat(server.get("/core?tenant=acme").body()).isEqualTo("true");
            assertThat(server.get("/core?tenant=trial").body()).isEqualTo("false");
            offer(server, 1, 600);
            offer(server, 3, 200);
            IntStream.range(0, 20).forEach(i -> enqueue(server));
            HttpResponse<String> shed = server.get("/extra");

            assertThat(shed.statusCode()).isEqualTo(429);
            assertThat(shed.headers().allValues("Resilience-Shed")).containsExactly("P3");
            assertThat(server.get("/core?tenant=trial").headers().allValues("Resilience-Shed"))
                    .containsExactly("P3");
            assertThat(server.send(server.request("/core").header("Resilience-Priority", "P3"))
                            .statusCode())
                    .isEqualTo(429);
            assertThat(server.send(server.request("/extra").header("Resilience-Priority", "P0"))
                            .statusCode())
                    .isEqualTo(200);
            assertThat(server.get("/core?tenant=acme").statusCode()).isEqualTo(200);
            assertThat(server.send(server.request("/actuator/health").header("Resilience-Priority", "P3"))
                            .statusCode())
                    .isEqualTo(200);
            offer(server, 0, 400);
            assertThat(server.get("/extra").statusCode()).isEqualTo(200);
        }
    }
}
