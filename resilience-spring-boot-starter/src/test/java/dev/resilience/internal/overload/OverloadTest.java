package dev.resilience.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A listener with no HTTP overloads the service on a manual clock. Real requests then meet it in that state. */
@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
@ExtendWith(OutputCaptureExtension.class)
@SuppressWarnings("FutureReturnValueIgnored") // Messages are sent and forgotten.
class OverloadTest {
    private static final AtomicInteger OPEN = new AtomicInteger();

    @Parameter
    WebApplicationType stack;

    private final ArrayDeque<CompletableFuture<String>> queries = new ArrayDeque<>();
    private final List<Socket> sockets = new ArrayList<>();
    private Server server;

    static class Parts {
        @Degradable(name = "indexing", priority = Priority.P2, fallback = "later")
        CompletableFuture<String> onMessage(ArrayDeque<CompletableFuture<String>> database) {
            database.add(new CompletableFuture<>());
            return database.getLast();
        }

        CompletableFuture<String> later() {
            return CompletableFuture.completedFuture("later");
        }

        @Degradable(name = "tips", priority = Priority.P3, fallback = "none")
        Mono<String> tips() {
            return Mono.just("tips");
        }

        Mono<String> none() {
            return Mono.just("no tips");
        }
    }

    @RestController
    static class Pages {
        private final Parts parts;

        Pages(Parts parts) {
            this.parts = parts;
        }

        @GetMapping("/checkout")
        @Degradable(name = "checkout", priority = Priority.P0)
        Mono<String> checkout() {
            return parts.tips().map(tips -> "paid, " + tips);
        }

        @GetMapping("/reviews")
        @Degradable(name = "reviews", priority = Priority.P3)
        String reviews() {
            return "reviews";
        }

        @GetMapping("/poll")
        @Degradable(name = "poll")
        Mono<String> poll() {
            OPEN.incrementAndGet();
            return Mono.never();
        }

        @GetMapping(path = "/stream", produces = "text/event-stream")
        @Degradable(name = "stream")
        Flux<String> stream() {
            OPEN.incrementAndGet();
            return Flux.just("first").concatWith(Flux.never());
        }
    }

    @RestController
    static class ServletUploads {
        @PostMapping("/upload")
        @Degradable(name = "upload")
        int upload(InputStream body) throws IOException {
            OPEN.incrementAndGet();
            return body.readAllBytes().length;
        }
    }

    @RestController
    static class ReactiveUploads {
        @PostMapping("/upload")
        @Degradable(name = "upload")
        Mono<Integer> upload(@RequestBody Mono<String> body) {
            OPEN.incrementAndGet();
            return body.map(String::length);
        }
    }

    private void start(String... properties) {
        OPEN.set(0);
        Class<?> uploads = stack == WebApplicationType.SERVLET ? ServletUploads.class : ReactiveUploads.class;
        server = new Server(stack, List.of(ManualTime.class, Parts.class, Pages.class, uploads), properties);
        deliver(1, 600);
    }

    @AfterEach
    void stop() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
        server.close();
    }

    /** The database answers one query in each step of 10 ms. */
    private void deliver(int messagesPerStep, int steps) {
        for (int step = 0; step < steps; step++) {
            for (int message = 0; message < messagesPerStep; message++) {
                server.bean(Parts.class).onMessage(queries);
            }
            server.bean(ManualTime.class).advance(Duration.ofMillis(10));
            if (!queries.isEmpty()) {
                queries.poll().complete("indexed");
            }
        }
    }

    private void flood() {
        deliver(5, 100);
        for (int message = 0; message < 5; message++) {
            server.bean(Parts.class).onMessage(queries);
        }
    }

    private JsonNode degradation() {
        return new JsonMapper().readTree(server.get("/actuator/degradation").body());
    }

    private double level() {
        return server.bean(MeterRegistry.class)
                .get("resilience.shedding.level")
                .gauge()
                .value();
    }

    @Test
    void lowPrioritiesGiveWayWhileTheCorePathAndTheActuatorAnswer(CapturedOutput log) {
        start();
        assertThat(server.get("/checkout").body()).isEqualTo("paid, tips");
        flood();

        assertThat(server.bean(Parts.class).onMessage(queries)).isCompletedWithValue("later");
        HttpResponse<String> reviews = server.get("/reviews");
        assertThat(reviews.statusCode()).isEqualTo(429);
        assertThat(reviews.headers().firstValue("Retry-After")).contains("1");
        HttpResponse<String> checkout = server.get("/checkout");
        assertThat(checkout.body()).isEqualTo("paid, no tips");
        assertThat(checkout.headers().firstValue("Degraded")).contains("tips");
        assertThat(server.get("/actuator/health").statusCode()).isEqualTo(200);
        assertThat(degradation().at("/overload/shedding").asString()).isEqualTo("P2");
        assertThat(degradation().at("/overload/reason").asString()).contains("calls are in flight");
        assertThat(degradation().at("/features/reviews/counts/shed").asInt()).isEqualTo(1);
        assertThat(level()).isEqualTo(2);

        deliver(0, 50);
        deliver(1, 300);
        assertThat(server.get("/reviews").body()).isEqualTo("reviews");
        assertThat(degradation().at("/overload/shedding").asString()).isEqualTo("none");
        assertThat(level()).isZero();
        assertThat(log.getOut())
                .containsOnlyOnce("shedding is active for P2 and below, because")
                .containsOnlyOnce("shedding is idle");
    }

    @Test
    void shadowModeReportsAndRefusesNothing() {
        start("resilience.shedding.mode=shadow");
        flood();

        assertThat(server.get("/reviews").body()).isEqualTo("reviews");
        assertThat(degradation().at("/overload/mode").asString()).isEqualTo("shadow");
        assertThat(degradation().at("/overload/shedding").asString()).isEqualTo("P2");
        assertThat(degradation().at("/features/reviews/counts/shadowed").asInt())
                .isEqualTo(1);
    }

    @Test
    void openPollsStreamsAndUploadsNeitherCauseSheddingNorHideAFlood() throws IOException {
        start();
        for (int each = 0; each < 50; each++) {
            open("GET /poll", "\r\n");
            open("GET /stream", "\r\n");
            open("POST /upload", "Content-Type: text/plain\r\nContent-Length: 100\r\n\r\nthe first part");
        }
        await().atMost(Duration.ofSeconds(30)).until(() -> OPEN.get() == 150);
        deliver(1, 500);

        assertThat(degradation().at("/features/indexing/counts/shed").asInt()).isZero();
        assertThat(server.get("/reviews").body()).isEqualTo("reviews");
        flood();
        assertThat(server.get("/reviews").statusCode()).isEqualTo(429);
    }

    private void open(String request, String rest) throws IOException {
        URI address = server.request("/").build().uri();
        Socket socket = new Socket(address.getHost(), address.getPort());
        sockets.add(socket);
        socket.getOutputStream()
                .write((request + " HTTP/1.1\r\nHost: localhost\r\n" + rest).getBytes(StandardCharsets.UTF_8));
    }
}
