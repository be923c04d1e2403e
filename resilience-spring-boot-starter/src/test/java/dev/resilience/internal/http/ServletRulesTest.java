package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.core.Deadline;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ServletRulesTest {
    private static Server serverWith(String... properties) {
        return new Server(WebApplicationType.SERVLET, List.of(RuledServer.Api.class, Blocking.class), properties);
    }

    @RestController
    static class Blocking {
        @Bean
        static InMemoryUserDetailsManager users() {
            return new InMemoryUserDetailsManager(RuledServer.USERS);
        }

        @GetMapping({"/timed/sleep", "/sleep"})
        @CircuitBreaker(name = "sleeper", window = "1")
        String sleep() {
            try {
                Thread.sleep(20_000);
                return "rested";
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }

        @GetMapping("/timed/deaf")
        String deaf() {
            while (!Thread.currentThread().isInterrupted()) {
                java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
            }
            return "done anyway";
        }

        @GetMapping("/timed/callable")
        Callable<String> callable() {
            return () -> {
                Thread.sleep(20_000);
                return "rested";
            };
        }

        /** As if the container's interrupt had ended it before the container gave its own answer. */
        @GetMapping("/timed/interrupted")
        Callable<String> interrupted() {
            Deadline deadline = Deadline.current().orElseThrow();
            return () -> {
                while (!deadline.isExpired()) {
                    Thread.sleep(1);
                }
                throw new IllegalStateException(new InterruptedException());
            };
        }

        @GetMapping("/timed/left")
        long left() {
            return Deadline.current().orElseThrow().remaining().toMillis();
        }

        @GetMapping("/ip/forward")
        void forward(HttpServletRequest request, HttpServletResponse response) throws Exception {
            request.getRequestDispatcher("/ip/a").forward(request, response);
        }

        @GetMapping("/ip/error")
        void error() {
            throw new AssertionError("broken");
        }
    }

    @Nested
    class Limits extends LimitsContract {
        @Override
        Server start(String... properties) {
            return serverWith(properties);
        }

        @Test
        void aForwardAndAnErrorPageAreNotChargedAgain() {
            assertThat(statuses(3, from(newAddress(), "/ip/forward"))).containsExactly(200, 200, 429);
            assertThat(statuses(3, from(newAddress(), "/ip/error"))).containsExactly(500, 500, 429);
        }
    }

    @Nested
    class Callers extends CallersContract {
        @Override
        Server start(String... properties) {
            return serverWith(properties);
        }

        @Override
        String hostileStrategy() {
            return "framework";
        }

        @Test
        void whenTheActuatorHasItsOwnPortItsPathsHereAreTheApplications() {
            try (Server apart = start(
                    "management.server.port=0",
                    "management.server.address=127.0.0.1",
                    "management.endpoints.web.base-path=/",
                    "management.endpoints.web.path-mapping.info=open",
                    "resilience.rate-limits.all.rate=1/h",
                    "resilience.http.rules.all.path=/**",
                    "resilience.http.rules.all.limits=all")) {
                assertThat(List.of(
                                apart.get("/open").statusCode(),
                                apart.get("/open").statusCode()))
                        .containsExactly(200, 429);
            }
        }
    }

    @Nested
    class Deadlines extends DeadlinesContract {
        @Override
        Server start(String... properties) {
            return serverWith(properties);
        }

        @Test
        void aBlockedHandlerIsStoppedAndOnlyOurOwnDeadlineCountsAgainstItsBreaker() {

            assertThat(statuses(2, server.request("/sleep").header("Resilience-Timeout-Ms", "200")))
                    .containsOnly(504);
            assertThat(Apps.count(server.bean(Engine.class), Kind.CIRCUIT_BREAKER, "sleeper", "failure"))
                    .isZero();
            assertThat(statuses(2, server.request("/timed/sleep"))).containsExactly(504, 503);
        }

        @Test
        void aReplyThatTheHandlerMadeStandsEvenIfLate() {
            assertThat(server.get("/timed/deaf").body()).isEqualTo("done anyway");
        }

        @Test
        void aCallableEndsAtTheDeadline() {
            assertThat(server.get("/timed/callable").statusCode()).isEqualTo(504);
            assertThat(server.get("/timed/interrupted").statusCode()).isEqualTo(504);
        }

        @Test
        void codeSeesTheShorterOfTheRulesTimeAndThePeers() {
            Function<String, Long> left = millis ->
                    Long.valueOf(server.send(server.request("/timed/left").header("Resilience-Timeout-Ms", millis))
                            .body());

            assertThat(left.apply("60000")).isLessThanOrEqualTo(800);
            assertThat(left.apply("500")).isLessThanOrEqualTo(500);
        }
    }
}
