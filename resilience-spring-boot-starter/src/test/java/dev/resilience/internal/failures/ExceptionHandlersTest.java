package dev.resilience.internal.failures;

import static dev.resilience.internal.failures.Verdicts.Verdict.FAILURE;
import static dev.resilience.internal.failures.Verdicts.Verdict.PASSED_ON;
import static dev.resilience.internal.failures.Verdicts.Verdict.UNCOUNTED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Retry;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.failures.Verdicts.Guarded;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

@SuppressWarnings("removal") // RestTemplate
@ExtendWith(OutputCaptureExtension.class)
class ExceptionHandlersTest {
    private static HttpServer dependency;

    static class BizException extends RuntimeException {}

    static class OutOfStock extends BizException {}

    static class GatewayDown extends BizException {}

    @ResponseStatus(HttpStatus.BAD_GATEWAY)
    static class DeclaresFailure extends BizException {}

    static class BadCoupon extends RuntimeException {}

    static class Enveloped extends RuntimeException {}

    static class Unhandled extends RuntimeException {}

    @RestControllerAdvice
    static class Handlers {
        @ExceptionHandler
        void business(BizException error) {}

        @ExceptionHandler(Enveloped.class)
        @ResponseStatus(HttpStatus.OK)
        void enveloped() {}

        @ExceptionHandler(GatewayDown.class)
        @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
        void down() {}

        @ExceptionHandler({DataAccessException.class, IllegalStateException.class})
        void ofLibraries() {}

        @ExceptionHandler({IllegalArgumentException.class, DeadlineExceededException.class})
        @ResponseStatus(HttpStatus.BAD_REQUEST)
        void bad() {}

        @ExceptionHandler(RuntimeException.class)
        @ResponseStatus(HttpStatus.BAD_REQUEST)
        void anything() {}
    }

    @RestController
    static class Coupons {
        @ExceptionHandler(BadCoupon.class)
        @ResponseStatus(HttpStatus.CONFLICT)
        void bad() {}
    }

    /** The path is the status to answer with. The body of 299 breaks off, and 0 gets no answer. */
    @BeforeAll
    static void startDependency() throws IOException {
        dependency = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        dependency.createContext("/", exchange -> {
            int status = Integer.parseInt(exchange.getRequestURI().getPath().substring(1));
            if (status != 0) {
                exchange.sendResponseHeaders(status, status == 299 ? 100 : 2);
                exchange.getResponseBody().write("ok".getBytes(UTF_8));
                exchange.getResponseBody().flush();
            }
            exchange.close();
        });
        dependency.start();
    }

    @AfterAll
    static void stopDependency() {
        dependency.stop(0);
    }

    private static String url(int status) {
        return "http://127.0.0.1:" + dependency.getAddress().getPort() + "/" + status;
    }

    @Test
    void aDedicatedHandlerDecidesWhatItsExceptionMeans(CapturedOutput log) {
        Apps.with(Guarded.class, Handlers.class, Coupons.class)
                .run(context -> Map.of(
                                new BadCoupon(),
                                PASSED_ON,
                                new NumberFormatException(),
                                PASSED_ON,
                                new OutOfStock(),
                                UNCOUNTED,
                                new Enveloped(),
                                UNCOUNTED,
                                (Exception) new OutOfStock().initCause(new IOException()),
                                FAILURE,
                                new GatewayDown(),
                                FAILURE,
                                new DeclaresFailure(),
                                FAILURE,
                                new QueryTimeoutException("slow"),
                                FAILURE,
                                new IllegalStateException(),
                                FAILURE,
                                new Unhandled(),
                                FAILURE)
                        .forEach((error, expected) -> assertThat(Verdicts.ofThrowing(context, error))
                                .as("%s", error)
                                .isEqualTo(expected)));
        assertThat(log.getAll().lines().filter(line -> line.contains("Circuit breakers do not count")))
                .singleElement()
                .asString()
                .contains("count " + BizException.class.getName() + ", " + Enveloped.class.getName() + ", unless");
    }

    @Test
    void aTimeoutStaysAFailureWhateverItsHandlerAnswers() {
        Apps.with(Guarded.class, Handlers.class)
                .withPropertyValues(
                        "resilience.timeouts.inner.duration=1s", "resilience.timeouts.inner.standalone=true")
                .run(context -> assertThat(Verdicts.of(
                                context,
                                () -> context.getBean(Resilience.class)
                                        .guard("inner")
                                        .call(() -> {
                                            context.getBean(ManualTime.class).advance(Duration.ofSeconds(2));
                                            return "late";
                                        })))
                        .isEqualTo(FAILURE));
    }

    @Test
    void failOnCountsTheApplicationsOwnException() {
        Apps.with(Guarded.class, Handlers.class)
                .withPropertyValues("resilience.circuit-breakers.guarded.fail-on=" + OutOfStock.class.getName())
                .run(context -> {
                    assertThat(Verdicts.ofThrowing(context, new OutOfStock())).isEqualTo(FAILURE);
                    assertThat(Verdicts.ofThrowing(context, new BizException())).isEqualTo(UNCOUNTED);
                });
    }

    static class Clients {
        @Bean
        RestClient.Builder restBuilder() {
            return RestClient.builder().requestFactory(new JdkClientHttpRequestFactory());
        }

        @Bean
        RestTemplateBuilder templateBuilder() {
            return new RestTemplateBuilder().requestFactory(() -> new JdkClientHttpRequestFactory());
        }

        @Bean
        WebClient.Builder webBuilder() {
            return WebClient.builder();
        }

        @Bean
        RestTemplate template() {
            return new RestTemplate(new JdkClientHttpRequestFactory());
        }

        @Bean
        RestClient rest() {
            return RestClient.builder()
                    .requestFactory(new JdkClientHttpRequestFactory())
                    .build();
        }

        @Bean
        WebClient web() {
            return WebClient.create();
        }
    }

    private static Mono<String> get(WebClient client, String url) {
        return client.get().uri(url).retrieve().bodyToMono(String.class);
    }

    private static Consumer<String> through(RestClient client) {
        return url -> client.get().uri(url).retrieve().body(String.class);
    }

    private static Consumer<String> through(RestTemplate client) {
        return url -> client.getForObject(url, String.class);
    }

    private static Consumer<String> through(WebClient client) {
        return url -> get(client, url).block();
    }

    /** As much code does, it drops the cause. */
    private static String hiding(Consumer<String> client, int status) {
        try {
            client.accept(url(status));
        } catch (RuntimeException dropped) {
            throw new BizException();
        }
        throw new OutOfStock();
    }

    @Test
    void theApplicationsOwnExceptionCountsAfterARemoteCallHasFailed() {
        Apps.with(Guarded.class, Handlers.class, Clients.class)
                .withPropertyValues(
                        "resilience.circuit-breakers.guarded.mode=shadow",
                        "resilience.circuit-breakers.guarded.minimum-calls=100")
                .run(context -> Map.of(
                                "RestClient.Builder",
                                        through(context.getBean(RestClient.Builder.class)
                                                .build()),
                                "RestTemplateBuilder",
                                        through(context.getBean(RestTemplateBuilder.class)
                                                .build()),
                                "WebClient.Builder",
                                        through(context.getBean(WebClient.Builder.class)
                                                .build()),
                                "RestClient", through(context.getBean(RestClient.class)),
                                "RestTemplate", through(context.getBean(RestTemplate.class)),
                                "WebClient", through(context.getBean(WebClient.class)))
                        .forEach((name, client) -> {
                            for (int status : List.of(503, 200, 429, 404, 299, 0)) {
                                assertThat(Verdicts.of(context, () -> hiding(client, status)))
                                        .as("%s, %d", name, status)
                                        .isEqualTo(status == 200 || status == 404 ? UNCOUNTED : FAILURE);
                            }
                        }));
    }

    @Test
    void theApplicationsOwnExceptionCountsAfterItsDatabaseHasFailed() {
        Apps.with(Guarded.class, Handlers.class)
                .withConfiguration(AutoConfigurations.of(DataSourceAutoConfiguration.class))
                .run(context -> {
                    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                    jdbc.execute("create table users(id int primary key)");
                    List.of(
                                    Map.entry("insert into users values (1)", UNCOUNTED),
                                    Map.entry("insert into users values (1)", UNCOUNTED),
                                    Map.entry("select * from missing", FAILURE))
                            .forEach(each -> assertThat(Verdicts.of(
                                            context, () -> hiding(url -> jdbc.execute(each.getKey()), 0)))
                                    .as(each.getKey())
                                    .isEqualTo(each.getValue()));
                });
    }

    static class Inner {
        @Retry(backoff = "0")
        @CircuitBreaker(name = "inner")
        String blocking(Callable<String> work) throws Exception {
            return work.call();
        }

        @CircuitBreaker(name = "inner")
        Mono<String> reactive(Supplier<Mono<String>> work) {
            return work.get();
        }
    }

    @Test
    void aRemoteFailureCountsForItsOwnAttemptAndTheAttemptsAroundIt() {
        Apps.with(Guarded.class, Inner.class, Handlers.class, Clients.class).run(context -> {
            Consumer<String> client = through(context.getBean(RestClient.class));
            Iterator<Integer> replies = List.of(503, 200, 200).iterator();
            assertThat(Verdicts.of(
                            context, () -> context.getBean(Inner.class).blocking(() -> hiding(client, replies.next()))))
                    .isEqualTo(FAILURE);
            assertThat(replies).isExhausted();
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "inner", "failure"))
                    .isEqualTo(1);
        });
    }

    @Test
    void aRemoteFailureIsSeenOnAnotherThread() {
        Apps.with(Inner.class, Handlers.class, Clients.class).run(context -> {
            for (int status : List.of(404, 503, 404)) {
                Mono<String> call = context.getBean(Inner.class)
                        .reactive(() -> get(context.getBean(WebClient.class), url(200))
                                .then(get(context.getBean(WebClient.class), url(status)))
                                .onErrorMap(dropped -> new BizException()));
                assertThatThrownBy(call::block).isInstanceOf(BizException.class);
            }
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "inner", "failure"))
                    .isEqualTo(1);
        });
    }
}
