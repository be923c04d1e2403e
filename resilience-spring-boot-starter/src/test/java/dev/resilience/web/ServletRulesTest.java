package dev.resilience.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.core.Deadline;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ServletRulesTest extends RulesContract {
    @Override
    Server start(String... properties) {
        return new Server(WebApplicationType.SERVLET, List.of(Api.class, Blocking.class), properties);
    }

    @Override
    String hostileStrategy() {
        return "framework";
    }

    @RestController
    static class Blocking {
        @Bean
        static InMemoryUserDetailsManager users() {
            return new InMemoryUserDetailsManager(USERS);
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

    @Test
    void aBlockedHandlerIsStoppedAndOnlyOurOwnDeadlineCountsAgainstItsBreaker() {
        Resilience resilience = server.bean(Resilience.class);

        assertThat(statuses(2, server.request("/sleep").header("Resilience-Timeout-Ms", "200")))
                .containsOnly(504);
        assertThat(Apps.count(resilience, Kind.CIRCUIT_BREAKER, "sleeper", "failure"))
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
    }

    @Test
    void codeSeesTheShorterOfTheRulesTimeAndThePeers() {
        Function<String, Long> left = millis ->
                Long.valueOf(server.send(server.request("/timed/left").header("Resilience-Timeout-Ms", millis))
                        .body());

        assertThat(left.apply("60000")).isLessThanOrEqualTo(800);
        assertThat(left.apply("500")).isLessThanOrEqualTo(500);
    }

    @Test
    void aForwardAndAnErrorPageAreNotChargedAgain() {
        assertThat(statuses(3, from(newAddress(), "/ip/forward"))).containsExactly(200, 200, 429);
        assertThat(statuses(3, from(newAddress(), "/ip/error"))).containsExactly(500, 500, 429);
    }
}
