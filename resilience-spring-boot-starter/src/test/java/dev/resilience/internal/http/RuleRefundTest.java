package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.Resilience;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

class RuleRefundTest {
    static class Stock {
        @CircuitBreaker(name = "stock")
        public String read() {
            return "read";
        }
    }

    @RestController
    static class Api {
        private final Stock stock;

        Api(Stock stock) {
            this.stock = stock;
        }

        @GetMapping("/api/broken")
        @CircuitBreaker(name = "stock")
        public String broken() {
            return "served";
        }

        @GetMapping("/api/off")
        @Degradable(name = "extra")
        public Mono<String> off() {
            return Mono.just("served");
        }

        @GetMapping("/api/nested")
        public String nested() {
            return stock.read();
        }
    }

    private static List<Integer> statuses(Server server, String path) {
        return IntStream.range(0, 3)
                .mapToObj(i -> server.get(path).statusCode())
                .toList();
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aRulesQuotaIsSpentOnlyOnRequestsWhoseHandlerRan(WebApplicationType stack) {
        try (Server server = new Server(
                stack,
                List.of(Api.class, Stock.class),
                "resilience.rate-limits.quota.rate=2/d",
                "resilience.rate-limits.quota.per=ip",
                "resilience.http.rules.api.path=/api/**",
                "resilience.http.rules.api.limits=quota")) {
            server.bean(Resilience.class).change("circuit-breakers.stock.mode", "open");
            server.bean(Resilience.class).change("features.extra.state", "off");
            assertThat(statuses(server, "/api/broken")).containsOnly(503);
            assertThat(statuses(server, "/api/off")).containsOnly(503);
            assertThat(statuses(server, "/api/nested")).containsExactly(503, 503, 429);
        }
    }
}
