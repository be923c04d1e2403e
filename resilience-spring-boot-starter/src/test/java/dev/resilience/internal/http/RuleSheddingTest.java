package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.overload.Queues;
import dev.resilience.web.Canaries;
import jakarta.servlet.Filter;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The test holds the one connection, and the clock is manual, so what is shed does not depend on this machine's speed. */
class RuleSheddingTest {
    /** Has the shape of a JWT. */
    public record Token(Map<String, Object> getClaims) {}

    @RestController
    static class Api {
        private final JdbcTemplate jdbc;
        private final Canaries canaries;

        Api(Canaries canaries, JdbcTemplate jdbc) {
            this.jdbc = jdbc;
            this.canaries = canaries;
        }

        @GetMapping({"/core", "/extra"})
        boolean quick() {
            jdbc.queryForObject("select 1", Integer.class);
            return canaries.includes("beta");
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

    @Test
    void underOverloadARequestRanksByItsRuleItsPeerAndItsTenantsClaim() throws SQLException {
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
                "spring.datasource.hikari.maximum-pool-size=1",
                "management.health.db.enabled=false",
                "resilience.http.rules.rest.path=/**",
                "resilience.http.rules.rest.priority=P3")) {
            assertThat(server.get("/core?tenant=acme").body()).isEqualTo("true");
            assertThat(server.get("/core?tenant=trial").body()).isEqualTo("false");
            Engine engine = server.bean(Engine.class);
            Connection held = server.bean(DataSource.class).getConnection();
            List<CompletableFuture<HttpResponse<String>>> low = List.of(
                    Queues.onNewThread(() -> server.get("/extra")),
                    Queues.onNewThread(() -> server.get("/core?tenant=trial")),
                    Queues.onNewThread(() -> server.send(server.request("/core").header("Resilience-Priority", "P3"))));
            Queues.awaitWaiters(engine, 3);
            server.bean(ManualTime.class).advance(Duration.ofMillis(600));
            List<CompletableFuture<HttpResponse<String>>> waiting = List.of(
                    Queues.onNewThread(
                            () -> server.send(server.request("/extra").header("Resilience-Priority", "P0"))),
                    Queues.onNewThread(() -> server.get("/core?tenant=acme")));
            Queues.awaitWaiters(engine, 5);
            server.bean(ManualTime.class).advance(Duration.ofMillis(500));

            assertThat(low).allSatisfy(reply -> {
                assertThat(reply.join().statusCode()).isEqualTo(429);
                assertThat(reply.join().headers().allValues("Resilience-Shed")).containsExactly("P3");
            });
            assertThat(server.send(server.request("/actuator/health").header("Resilience-Priority", "P3"))
                            .statusCode())
                    .isEqualTo(200);
            held.close();
            assertThat(waiting)
                    .allSatisfy(reply -> assertThat(reply.join().statusCode()).isEqualTo(200));
            assertThat(server.get("/extra").statusCode()).isEqualTo(200);
        }
    }
}
