package dev.resilience.internal.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.web.Canaries;
import dev.resilience.web.LoudestCallers;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class DisabledTest {
    @RestController
    record Api(Resilience resilience, TimeSource time, Canaries canaries, LoudestCallers loudest) {
        @GetMapping("/search")
        @RateLimited(rate = "1/h")
        String search() {
            return canaries.includes("search") + " " + canaries.includes("search", Map.of()) + " "
                    + loudest.top(5).byRequests() + " "
                    + resilience.limiter("any").tryAcquire("key", 1);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void everyBeanOfTheApiCanStillBeInjectedAndDoesNothing(WebApplicationType stack) {
        try (Server server = new Server(
                stack, List.of(Api.class), "resilience.enabled=false", "resilience.http.canaries.search.share=100%")) {
            assertThat(Stream.of(server.get("/search"), server.get("/search")))
                    .allSatisfy(reply -> assertThat(reply.body()).isEqualTo("false false [] true"));
        }
    }
}
