package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the counters of requests take for a failure. A canary's timer shows the same verdict as the traffic chart. */
class HangUpCountsTest {
    private static final Semaphore begun = new Semaphore(0);

    @ResponseStatus(HttpStatus.CONFLICT)
    static class OutOfStock extends RuntimeException {}

    @RestController
    static class Api {
        @RequestMapping("/out-of-stock")
        String outOfStock() {
            throw new OutOfStock();
        }

        @RequestMapping("/broken")
        String broken() throws IOException {
            throw new IOException("Broken pipe"); // To a dependency.
        }

        @RequestMapping(path = "/stream", produces = "text/event-stream")
        Flux<Long> stream() {
            return Flux.interval(Duration.ofMillis(10)).onBackpressureDrop().doOnSubscribe(any -> begun.release());
        }
    }

    @RestController
    static class ServletApi {
        @RequestMapping("/upload")
        int upload(HttpServletRequest request) throws IOException {
            begun.release();
            return request.getInputStream().readAllBytes().length;
        }

        @RequestMapping("/download")
        void download(HttpServletResponse response) throws IOException {
            begun.release();
            for (int i = 0; i < 100_000; i++) {
                response.getOutputStream().write(new byte[8192]);
            }
        }
    }

    @RestController
    static class WebFluxApi {
        @RequestMapping("/upload")
        Mono<Void> upload(ServerHttpRequest request) {
            return request.getBody().doOnSubscribe(any -> begun.release()).then();
        }

        @RequestMapping("/download")
        Flux<byte[]> download() {
            return Flux.range(0, 100_000).map(i -> new byte[8192]).doOnSubscribe(any -> begun.release());
        }

        @RequestMapping("/handled")
        String handled() {
            throw new ArithmeticException();
        }

        @Bean
        @Order(-2)
        static WebExceptionHandler answersLater() {
            return (exchange, error) -> error instanceof ArithmeticException
                    ? Mono.delay(Duration.ofMillis(20))
                            .doOnNext(any -> exchange.getResponse().setRawStatusCode(422))
                            .then()
                    : Mono.error(error);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Contract {
        private final WebApplicationType stack;
        private final Class<?> api;
        Server server;

        Contract(WebApplicationType stack, Class<?> api) {
            this.stack = stack;
            this.api = api;
        }

        @BeforeAll
        void startServer() {
            server = new Server(stack, List.of(Api.class, api), "resilience.http.canaries.all.share=100%");
        }

        @AfterAll
        void stopServer() {
            server.close();
        }

        private long count(String outcome) {
            return (long) server.bean(MeterRegistry.class)
                    .get("resilience.canary.requests")
                    .tags("variant", "canary", "outcome", outcome)
                    .functionTimer()
                    .count();
        }

        /** The failures that one request adds, once it has been counted. */
        long failuresOf(ThrowingRunnable request) throws Throwable {
            long failures = count("failure");
            long all = failures + count("success");
            request.run();
            await().until(() -> count("failure") + count("success") == all + 1);
            return count("failure") - failures;
        }

        private void hangUp(String path) throws IOException, InterruptedException {
            int port = server.request("/").build().uri().getPort();
            try (Socket client = new Socket(InetAddress.getLoopbackAddress(), port)) {
                String rest = path.equals("/upload") ? "Content-Length: 1000\r\n\r\npart" : "Content-Length: 0\r\n\r\n";
                client.getOutputStream()
                        .write(("POST " + path + " HTTP/1.1\r\nHost: localhost\r\n" + rest)
                                .getBytes(StandardCharsets.US_ASCII));
                assertThat(begun.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
                client.setSoLinger(true, 0);
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"/upload", "/download", "/stream"})
        void aClientThatHangsUpIsNoFailure(String path) throws Throwable {
            assertThat(failuresOf(() -> hangUp(path))).isZero();
        }

        @ParameterizedTest
        @ValueSource(strings = {"/out-of-stock", "/missing"})
        void anErrorThatIsAnsweredWith4xxIsNoFailure(String path) throws Throwable {
            assertThat(failuresOf(
                            () -> assertThat(server.get(path).statusCode()).isBetween(400, 499)))
                    .isZero();
        }

        @Test
        void aBrokenPipeToADependencyIsOne() throws Throwable {
            assertThat(failuresOf(() -> server.get("/broken"))).isOne();
        }
    }

    @Nested
    class OnServlet extends Contract {
        OnServlet() {
            super(WebApplicationType.SERVLET, ServletApi.class);
        }
    }

    @Nested
    class OnWebFlux extends Contract {
        OnWebFlux() {
            super(WebApplicationType.REACTIVE, WebFluxApi.class);
        }

        @Test
        void anErrorThatAWebExceptionHandlerAnswersWith4xxIsNoFailure() throws Throwable {
            assertThat(failuresOf(() ->
                            assertThat(server.get("/handled").statusCode()).isEqualTo(422)))
                    .isZero();
        }
    }
}
