package dev.resilience.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.Priority;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ServerThreadsTest {
    @RestController
    static class Pages {
        private final Semaphore turns = new Semaphore(1);

        Semaphore turns() {
            return turns;
        }

        @GetMapping("/export/{id}")
        String export() {
            turns.acquireUninterruptibly();
            return "exported";
        }

        @GetMapping("/pay")
        @Degradable(name = "pay", priority = Priority.P0)
        String pay() {
            return "paid";
        }
    }

    @Test
    void anEndpointWithNoAnnotationLeavesThreadsForP0AndTheActuator() {
        try (Server server =
                new Server(WebApplicationType.SERVLET, List.of(Pages.class), "server.tomcat.threads.max=30")) {
            Semaphore turns = server.bean(Pages.class).turns();
            turns.release(2);
            IntStream.range(0, 3).forEach(id -> server.get("/export/" + id));
            assertThat(server.get("/pay").body()).isEqualTo("paid");
            List<CompletableFuture<Integer>> exports = new ArrayList<>();
            try {
                await().atMost(Duration.ofSeconds(8))
                        .pollInterval(Duration.ofMillis(10))
                        .until(() -> {
                            exports.add(Queues.onNewThread(() ->
                                    server.get("/export/" + exports.size()).statusCode()));
                            return exports.stream().anyMatch(CompletableFuture::isDone);
                        });

                assertThat(server.get("/pay").body()).isEqualTo("paid");
                assertThat(server.get("/actuator/degradation").body()).contains("GET /export/{id}");
            } finally {
                turns.release(1000);
            }
            assertThat(exports.stream().map(CompletableFuture::join)).containsOnly(200, 429);
        }
    }
}
