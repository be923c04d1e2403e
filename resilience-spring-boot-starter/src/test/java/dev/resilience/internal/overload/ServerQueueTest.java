package dev.resilience.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ServerQueueTest {
    @RestController
    static class Blocker {
        final CompletableFuture<String> release = new CompletableFuture<>();

        @GetMapping("/block")
        String block() {
            return release.join();
        }
    }

    static class Adverts {
        @Degradable(name = "adverts", priority = Priority.P3, fallback = "none")
        String adverts() {
            return "adverts";
        }

        String none() {
            return "none";
        }
    }

    private static ConditionFactory patiently() {
        return await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(10));
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void workIsShedWhileRequestsQueueForThreadsThatNoGuardHolds(WebApplicationType stack) {
        try (Server server = new Server(
                stack,
                List.of(Blocker.class, Adverts.class),
                "server.tomcat.threads.max=1",
                "server.tomcat.threads.min-spare=1")) {
            Adverts adverts = server.bean(Adverts.class);
            assertThat(adverts.adverts()).isEqualTo("adverts");
            CompletableFuture<String> blocked =
                    CompletableFuture.supplyAsync(() -> server.get("/block").body());
            Engine engine = server.bean(Engine.class);
            try {
                patiently().until(() -> adverts.adverts().equals("none"));
                patiently().until(() -> engine.overload().status().reason().contains("ms for a thread"));
            } finally {
                server.bean(Blocker.class).release.complete("released");
            }

            assertThat(blocked.join()).isEqualTo("released");
            patiently().until(() -> adverts.adverts().equals("adverts"));
        }
    }
}
