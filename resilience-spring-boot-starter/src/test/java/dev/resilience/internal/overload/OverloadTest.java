package dev.resilience.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.web.CallerResolver;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.HttpRequest;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Real requests queue for a pool whose one connection the test holds, on a manual clock. */
@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
@ExtendWith(OutputCaptureExtension.class)
class OverloadTest {
    private static final AtomicInteger OPEN = new AtomicInteger();

    private static final Scheduler THREADS = Schedulers.fromExecutor(task -> new Thread(task).start());

    @Parameter
    WebApplicationType stack;

    private final List<CompletableFuture<HttpResponse<String>>> crowd = new ArrayList<>();
    private Connection held;
    private final List<Socket> sockets = new ArrayList<>();
    private Server server;
    private int users;

    static class Parts {
        private final JdbcTemplate jdbc;

        Parts(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        Mono<String> read(String text) {
            return Mono.fromCallable(() -> jdbc.queryForObject("select ?", String.class, text))
                    .subscribeOn(THREADS);
        }

        @Degradable(name = "tips", priority = Priority.P3, fallback = "none")
        Mono<String> tips() {
            return read("tips");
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
        @Degradable(name = "reviews", priority = Priority.P2)
        Mono<String> reviews() {
            return parts.read("reviews");
        }

        @GetMapping("/banner")
        @Degradable(name = "banner", priority = Priority.P3)
        String banner() {
            return "banner";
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

    /** One caller with many requests has a queue apart, so each request here has a user of its own. */
    static class Users implements CallerResolver {
        @Override
        public Caller resolve(HttpRequest request, Principal principal) {
            return new Caller(request.getURI().getQuery(), null);
        }
    }

    private void start(String... properties) {
        OPEN.set(0);
        Hooks.disableAutomaticContextPropagation(); // It is global, and the application must turn it on itself.
        Class<?> uploads = stack == WebApplicationType.SERVLET ? ServletUploads.class : ReactiveUploads.class;
        String[] all = Stream.concat(
                        Stream.of(properties),
                        Stream.of("spring.datasource.hikari.maximum-pool-size=1", "management.health.db.enabled=false"))
                .toArray(String[]::new);
        server = new Server(stack, List.of(ManualTime.class, Users.class, Parts.class, Pages.class, uploads), all);
    }

    @AfterEach
    void stop() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
        server.close();
    }

    private void queue(int requests) {
        crowd.clear();
        for (int request = 0; request < requests; request++) {
            String path = "/reviews?user" + users++;
            crowd.add(Queues.onNewThread(() -> server.get(path)));
        }
        Queues.awaitWaiters(server.bean(Engine.class), requests);
    }

    private void flood() throws SQLException {
        held = server.bean(DataSource.class).getConnection();
        queue(12);
    }

    private void pass(int millis) {
        server.bean(ManualTime.class).advance(Duration.ofMillis(millis));
    }

    private JsonNode degradation() {
        return new JsonMapper().readTree(server.get("/actuator/degradation").body());
    }

    private double level() {
        return gauge("level");
    }

    private double gauge(String name) {
        return server.bean(MeterRegistry.class)
                .get("resilience.shedding." + name)
                .gauge()
                .value();
    }

    @Test
    void lowPrioritiesGiveWayWhileTheCorePathAndTheActuatorAnswer(CapturedOutput log) throws SQLException {
        start();
        assertThat(server.get("/checkout").body()).isEqualTo("paid, tips");
        assertThat(server.get("/reviews").body()).isEqualTo("reviews");
        flood();

        HttpResponse<String> checkout = server.get("/checkout");
        assertThat(checkout.body()).isEqualTo("paid, no tips");
        assertThat(checkout.headers().firstValue("Degraded")).contains("tips");
        assertThat(server.get("/banner").body()).isEqualTo("banner");
        pass(1200);
        assertThat(crowd)
                .allSatisfy(reply -> assertThat(reply.join().statusCode()).isEqualTo(429));
        queue(3);
        HttpResponse<String> reviews = server.get("/reviews?latecomer");
        assertThat(reviews.statusCode()).isEqualTo(429);
        assertThat(reviews.headers().firstValue("Retry-After")).get().isIn("1", "2", "3");
        assertThat(reviews.headers().firstValue("Resilience-Shed")).contains("P2");
        assertThat(reviews.headers().firstValue("Degraded")).contains("reviews");
        assertThat(server.get("/actuator/health").statusCode()).isEqualTo(200);
        assertThat(degradation().at("/overload/shedding").asString()).isEqualTo("P2");
        assertThat(degradation().at("/overload/reason").asString()).contains("the pool dataSource is full at 1");
        assertThat(degradation().at("/overload/resources/0").toString())
                .isEqualTo(
                        "{'name':'the pool dataSource','limit':1,'holders':{'other work':1},'waiters':{'reviews':3},'refused':{'reviews':13,'tips':1}}"
                                .replace('\'', '"'));
        assertThat(degradation().at("/features/reviews/counts/shed").asInt()).isEqualTo(13);
        assertThat(level()).isEqualTo(2);
        assertThat(gauge("waiting")).isEqualTo(3);

        held.close();
        assertThat(crowd).allSatisfy(reply -> assertThat(reply.join().body()).isEqualTo("reviews"));
        pass(3000);
        assertThat(server.get("/reviews").body()).isEqualTo("reviews");
        assertThat(degradation().at("/overload/shedding").asString()).isEqualTo("none");
        assertThat(level()).isZero();
        assertThat(log.getOut())
                .containsOnlyOnce("shedding is active for P2 and below, because")
                .containsOnlyOnce("shedding is idle");
    }

    @Test
    void shadowModeReportsAndRefusesNothing() throws SQLException {
        start("resilience.shedding.mode=shadow");
        flood();
        pass(1200);
        held.close();

        assertThat(crowd).allSatisfy(reply -> assertThat(reply.join().body()).isEqualTo("reviews"));
        assertThat(degradation().at("/overload/mode").asString()).isEqualTo("shadow");
        assertThat(degradation().at("/overload/shedding").asString()).isEqualTo("P2");
        assertThat(degradation().at("/features/reviews/counts/shadowed").asInt())
                .isEqualTo(12);
    }

    @Test
    void openPollsStreamsAndUploadsNeitherCauseSheddingNorHideAFlood() throws IOException, SQLException {
        start();
        for (int each = 0; each < 50; each++) {
            open("GET /poll", "\r\n");
            open("GET /stream", "\r\n");
            open("POST /upload", "Content-Type: text/plain\r\nContent-Length: 100\r\n\r\nthe first part");
        }
        await().atMost(Duration.ofSeconds(30)).until(() -> OPEN.get() == 150);
        pass(5000);

        assertThat(level()).isZero();
        assertThat(server.get("/reviews").body()).isEqualTo("reviews");
        flood();
        pass(1200);
        assertThat(crowd)
                .allSatisfy(reply -> assertThat(reply.join().statusCode()).isEqualTo(429));
    }

    private void open(String request, String rest) throws IOException {
        URI address = server.request("/").build().uri();
        Socket socket = new Socket(address.getHost(), address.getPort());
        sockets.add(socket);
        socket.getOutputStream()
                .write((request + " HTTP/1.1\r\nHost: localhost\r\n" + rest).getBytes(StandardCharsets.UTF_8));
    }
}
