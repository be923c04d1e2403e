package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.resilience.Server;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.web.RefusalWriter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.Order;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An application with an envelope, catch-all handlers, an advice that wraps every body, and a page for 4xx. */
@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
@ExtendWith(OutputCaptureExtension.class)
class ApplicationRepliesTest {
    private static final String BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

    static Server server;

    @Parameter
    WebApplicationType stack;

    record Result(int code, String errorMessage) {}

    static class BizException extends RuntimeException {
        BizException(Throwable cause) {
            super(cause);
        }
    }

    @BeforeParameterizedClassInvocation
    static void start(WebApplicationType stack) {
        server = new Server(
                stack,
                List.of(
                        Api.class,
                        Careful.class,
                        CatchAll.class,
                        Dedicated.class,
                        Wrapping.class,
                        Envelope.class,
                        stack == WebApplicationType.SERVLET ? ServletStandard.class : ReactiveStandard.class),
                "spring.jackson.property-naming-strategy=SNAKE_CASE",
                "spring.web.resources.static-locations=classpath:/error-pages/",
                "resilience.rate-limits.ruled.rate=1/h",
                "resilience.rate-limits.wide.rate=1000/h",
                "resilience.http.rules.ruled.path=/ruled",
                "resilience.http.rules.ruled.limits=ruled",
                "resilience.http.rules.wide.path=/limited/**",
                "resilience.http.rules.wide.limits=wide",
                "resilience.http.rules.timed.path=/timed/**",
                "resilience.http.rules.timed.timeout=100ms",
                "resilience.http.trusted-proxies=127.0.0.1",
                "resilience.http.deny=ip:203.0.113.9");
        server.get("/ruled");
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        server.close();
    }

    @AfterEach
    void noErrorIsLogged(CapturedOutput log) {
        assertThat(log.getAll()).doesNotContain(" ERROR ");
    }

    private static RuntimeException exception(String kind) {
        RuntimeException shed = new OverloadedException("search", Priority.P3, 2_000_000_000L);
        return switch (kind) {
            case "shed" -> shed;
            case "timeout" -> new DeadlineExceededException("pay", Duration.ofSeconds(1), new ArithmeticException());
            case "unknown" -> new DataAccessResourceFailureException("lost", new OutcomeUnknownException(null));
            case "future" -> new CompletionException(shed);
            case "proxy" -> new UndeclaredThrowableException(new ExecutionException(shed));
            case "pool" -> new DataAccessResourceFailureException("no connection", shed);
            case "rethrown" -> new RuntimeException(shed);
            case "translated" -> new BizException(shed);
            case "status" -> new ResponseStatusException(HttpStatus.CONFLICT, "busy", shed);
            case "named" -> new CompletionException(new CircuitOpenException("named", 5_000_000_000L));
            case "named-with-header" -> new BulkheadFullException("named");
            case "cause" -> new ArithmeticException();
            default -> new IllegalStateException();
        };
    }

    @RestController
    static class Api {
        @GetMapping("/throw/{kind}")
        String now(@PathVariable String kind) {
            throw exception(kind);
        }

        @GetMapping("/later/{kind}")
        Mono<String> later(@PathVariable String kind) {
            return Mono.error(exception(kind));
        }

        @GetMapping("/ruled")
        void ruled() {}

        @GetMapping({"/limited", "/annotated"})
        @RateLimited(name = "annotated", rate = "2/h", per = "header:X-Key")
        Result limited() {
            return new Result(0, "");
        }

        @GetMapping("/limited/later")
        @RateLimited(name = "later", rate = "2/h")
        Mono<ResponseEntity<Void>> limitedLater() {
            return Mono.just(ResponseEntity.noContent().build());
        }

        @GetMapping("/timed")
        Mono<String> timed() throws InterruptedException {
            if (!Schedulers.isInNonBlockingThread()) {
                Thread.sleep(10_000);
            }
            return Mono.never();
        }

        @GetMapping("/timed/{kind}")
        String late(@PathVariable String kind) {
            while (!Deadline.current().orElseThrow().isExpired()) {
                LockSupport.parkNanos(1_000_000);
            }
            throw kind.equals("business") ? new UnsupportedOperationException() : new IllegalStateException();
        }
    }

    @RestController
    static class Careful {
        @GetMapping("/local/{kind}")
        String now(@PathVariable String kind) {
            throw exception(kind);
        }

        @ExceptionHandler({Throwable.class, IOException.class})
        Result any() {
            return new Result(500, "local");
        }
    }

    @RestControllerAdvice
    @Order(1)
    static class CatchAll {
        @ExceptionHandler
        Result any(RuntimeException error) {
            return new Result(500, "swallowed");
        }

        @ExceptionHandler
        Result database(DataAccessException error) {
            return new Result(500, "database");
        }

        @ExceptionHandler
        Result cause(ArithmeticException error) {
            return new Result(500, "cause");
        }
    }

    @RestControllerAdvice
    @Order(2)
    static class ServletStandard
            extends org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler {
        @ExceptionHandler
        Result any(Exception error) {
            return new Result(500, "swallowed");
        }
    }

    @RestControllerAdvice
    @Order(2)
    static class ReactiveStandard
            extends org.springframework.web.reactive.result.method.annotation.ResponseEntityExceptionHandler {
        @ExceptionHandler
        Result any(Exception error) {
            return new Result(500, "swallowed");
        }
    }

    @RestControllerAdvice
    @Order(3)
    static class Dedicated {
        @ExceptionHandler
        Result open(CircuitOpenException error) {
            return new Result(1, error.guard());
        }

        @ExceptionHandler
        ResponseEntity<Result> full(BulkheadFullException error) {
            return ResponseEntity.ok().header("Cache-Control", "private").body(new Result(2, error.guard()));
        }

        @ExceptionHandler
        Result business(BizException error) {
            return new Result(3, "business");
        }
    }

    @RestControllerAdvice
    static class Wrapping implements ResponseBodyAdvice<Object> {
        @Override
        public boolean supports(MethodParameter method, Class<? extends HttpMessageConverter<?>> converter) {
            return true;
        }

        @Override
        public Object beforeBodyWrite(
                Object body,
                MethodParameter method,
                MediaType type,
                Class<? extends HttpMessageConverter<?>> converter,
                ServerHttpRequest request,
                ServerHttpResponse response) {
            return Map.of("wrapped", body);
        }
    }

    static class Envelope {
        @Bean
        OutcomeClassifier answers() {
            return (result, error) -> error instanceof UnsupportedOperationException
                    ? OutcomeClassifier.Verdict.BUSINESS_ERROR
                    : OutcomeClassifier.Verdict.NO_OPINION;
        }

        @Bean
        RefusalWriter refusals() {
            return refusal -> {
                Result result = new Result(refusal.status(), refusal.reason());
                return switch (String.valueOf(refusal.request().getHeaders().getFirst("X-Writer"))) {
                    case "ok" ->
                        ResponseEntity.ok()
                                .header("Retry-After", "60")
                                .header("X-Own", "a", "b")
                                .body(result);
                    case "text" -> "系统繁忙";
                    case "nothing" -> null;
                    case "throws" -> throw new IllegalStateException("a bug");
                    case "publisher" -> Mono.just(result);
                    case "unwritable" -> new Unwritable("");
                    default -> result;
                };
            };
        }
    }

    record Unwritable(String value) {
        @Override
        public String value() {
            throw new IllegalStateException("a bug");
        }
    }

    private static HttpResponse<String> get(String path, String... headers) {
        return server.send(server.request(path).headers(headers));
    }

    private static String envelope(int code, String message) {
        return "{\"code\":" + code + ",\"error_message\":\"" + message + "\"}";
    }

    private static double counted(String result) {
        return server
                .bean(MeterRegistry.class)
                .find("resilience.traffic")
                .tag("outcome", result)
                .functionCounters()
                .stream()
                .mapToDouble(FunctionCounter::count)
                .sum();
    }

    @ParameterizedTest
    @CsvSource({
        "shed, 429, overloaded",
        "timeout, 504, deadline-exceeded",
        "unknown, 504, outcome-unknown",
        "future, 429, overloaded",
        "proxy, 429, overloaded",
        "pool, 429, overloaded",
        "rethrown, 429, overloaded"
    })
    void noCatchAllSwallowsOurExceptionsAndTheApplicationsMapperWritesTheEnvelope(
            String kind, int status, String reason) {
        for (String path : List.of("/throw/", "/later/", "/local/")) {
            HttpResponse<String> reply = server.get(path + kind);
            assertThat(reply.body()).as(path).isEqualTo(envelope(status, reason));
            assertThat(reply.statusCode()).isEqualTo(status);
            assertThat(reply.headers().firstValue("Content-Type")).hasValue("application/json");
        }
    }

    @Test
    void theApplicationsHandlersKeepEveryOtherException() {
        assertThat(server.get("/throw/bug").body()).contains("swallowed");
        assertThat(server.get("/later/cause").body()).contains("cause");
        assertThat(server.get("/local/bug").body()).contains("local");
        assertThat(get("/throw/bug", "Accept", "application/json, */*;q=0.1").body())
                .contains("swallowed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/throw/", "/later/", "/local/"})
    void aHandlerThatNamesOurTypeWinsFromBehindACatchAllAndGetsTheHeadersThatItLacks(String path) {
        HttpResponse<String> reply = server.get(path + "named");
        assertThat(reply.statusCode()).isEqualTo(200);
        assertThat(reply.body()).contains(envelope(1, "named"));
        assertThat(reply.headers().allValues("Retry-After")).containsExactly("5");
        assertThat(server.get(path + "named-with-header").headers().allValues("Cache-Control"))
                .containsExactly("private");
    }

    @Test
    void anExceptionThatTheApplicationHasTranslatedStaysItsOwn() {
        assertThat(server.get("/throw/translated").body()).contains("business");
        assertThat(server.get("/throw/status").body()).contains("swallowed");
    }

    @Test
    void rulesListsAndTimeoutsUseTheEnvelopeToo() {
        assertThat(server.get("/ruled").body()).isEqualTo(envelope(429, "rate-limited"));
        assertThat(get("/ruled", "X-Forwarded-For", "203.0.113.9").body()).isEqualTo(envelope(403, "denied"));
        assertThat(server.get("/timed").body()).isEqualTo(envelope(504, "deadline-exceeded"));
    }

    @Test
    void aLateErrorThatAClassifierCallsAnAnswerReachesTheApplicationsHandler() {
        assumeTrue(stack == WebApplicationType.SERVLET, "WebFlux cancels a late handler");
        assertThat(server.get("/timed/failure").statusCode()).isEqualTo(504);
        assertThat(server.get("/timed/business").body()).contains("swallowed");
    }

    @Test
    void theActuatorKeepsItsStatus() {
        assertThat(get("/actuator/health", "X-Forwarded-For", "203.0.113.9", "X-Writer", "ok")
                        .statusCode())
                .isEqualTo(403);
    }

    @Test
    void aWriterChangesOnlyTheStatusAndHeadersThatItStates() {
        HttpResponse<String> reply = get("/throw/shed", "X-Writer", "ok");
        assertThat(reply.statusCode()).isEqualTo(200);
        assertThat(reply.body()).isEqualTo(envelope(429, "overloaded"));
        assertThat(reply.headers().map())
                .containsEntry("Retry-After", List.of("60"))
                .containsEntry("X-Own", List.of("a", "b"))
                .containsEntry("Resilience-Shed", List.of("P3"))
                .containsEntry("Cache-Control", List.of("no-store"));
        HttpResponse<String> text = get("/throw/shed", "X-Writer", "text");
        assertThat(text.body()).isEqualTo("系统繁忙");
        assertThat(text.headers().allValues("Retry-After")).containsExactly("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"nothing", "throws", "publisher", "unwritable"})
    void aWriterThatFailsLeavesOurOwnReply(String how) {
        HttpResponse<String> reply = get("/ruled", "X-Writer", how);
        assertThat(reply.statusCode()).isEqualTo(429);
        assertThat(reply.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(reply.body()).startsWith("{\"title\":\"Too Many Requests\"");
    }

    @Test
    void aRefusalOrTimeoutIsCountedAsSuchEvenIfItsReplyHas200() {
        double refused = counted("refused");
        double failed = counted("failed");
        assertThat(Stream.of(
                                "/ruled",
                                "/throw/shed",
                                "/throw/named",
                                "/later/named",
                                "/throw/translated",
                                "/throw/timeout")
                        .map(path -> get(path, "X-Writer", "ok").statusCode()))
                .containsOnly(200);
        await().untilAsserted(() -> {
            assertThat(counted("refused")).isGreaterThanOrEqualTo(refused + 5);
            assertThat(counted("failed")).isGreaterThanOrEqualTo(failed + 1);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"/ruled", "/throw/shed", "/later/shed"})
    void aBrowserGetsTheErrorPageWithOurStatusAndHeaders(String path) {
        HttpResponse<String> page = get(path, "Accept", BROWSER);
        assertThat(page.body()).contains("Please come back later.");
        assertThat(page.statusCode()).isEqualTo(429);
        assertThat(page.headers().allValues("Retry-After")).hasSize(1);
        assertThat(page.headers().allValues("Cache-Control")).containsExactly("no-store");
    }

    @Test
    void theEnvelopeGoesToABrowserThatHasNoPageAndToClientsThatOnlyListHtml() {
        assertThat(get("/throw/timeout", "Accept", BROWSER).body()).isEqualTo(envelope(504, "deadline-exceeded"));
        assertThat(Stream.of("text/html, image/gif, image/jpeg, */*; q=0.2", "text/html,application/json", "no type")
                        .map(accept -> get("/throw/shed", "Accept", accept).body()))
                .containsOnly(envelope(429, "overloaded"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/annotated", "/limited"})
    void anAnnotationReportsItsQuotaAsARuleDoes(String path) {
        List<HttpResponse<String>> replies =
                Stream.of(1, 2, 3).map(i -> get(path, "X-Key", path)).toList();
        assertThat(replies).extracting(HttpResponse::statusCode).containsExactly(200, 200, 429);
        assertThat(replies)
                .flatExtracting(reply -> reply.headers().allValues("RateLimit"))
                .extracting(field -> field.replaceAll(";t=\\d+$", ""))
                .containsExactly("\"annotated\";r=1", "\"annotated\";r=0", "\"annotated\";r=0");
        assertThat(replies)
                .allSatisfy(reply -> assertThat(reply.headers().allValues("RateLimit-Policy"))
                        .containsExactly("\"annotated\";q=2;w=3600"));
    }

    @Test
    void aReplyWithNoBodyFromAnotherThreadReportsItToo() {
        assertThat(server.get("/limited/later")
                        .headers()
                        .firstValue("RateLimit")
                        .orElseThrow())
                .startsWith("\"later\";r=1;");
    }
}
