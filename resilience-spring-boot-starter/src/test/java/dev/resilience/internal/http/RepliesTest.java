package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Degraded;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.CacheControl;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
class RepliesTest {
    static Server server;

    @Parameter
    WebApplicationType stack;

    @BeforeParameterizedClassInvocation
    static void start(WebApplicationType stack) {
        server = new Server(
                stack,
                List.of(ManualTime.class, Pages.class, Parts.class, Handlers.class),
                "resilience.degradation.level=P3",
                "resilience.circuit-breakers.down.mode=open",
                "resilience.http.status.circuit-open=502");
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        server.close();
    }

    static class Parts {
        @Degradable(name = "tips", priority = Priority.P3, fallback = "none")
        Mono<String> tips() {
            return Mono.just("tips");
        }

        Mono<String> none() {
            return Mono.just("none");
        }

        @Degradable(name = "ads", priority = Priority.P3, fallback = Degradable.EMPTY)
        List<String> ads() {
            return List.of("ad");
        }
    }

    @RestController
    static class Pages {
        private final Parts parts;
        private final ManualTime time;

        Pages(Parts parts, ManualTime time) {
            this.parts = parts;
            this.time = time;
        }

        @GetMapping("/limited")
        @RateLimited(name = "limited", rate = "2/3s", per = "header:X-Key")
        Mono<String> limited() {
            return Mono.just("ok");
        }

        @GetMapping("/plain")
        @RateLimited(rate = "1/m", per = "header:X-Key")
        String plain() {
            return parts.ads() + " " + Degraded.features();
        }

        @GetMapping("/mine")
        @RateLimited(rate = "1/m", per = "user")
        Mono<String> mine() {
            return Mono.just("ok");
        }

        @GetMapping("/off")
        @Degradable(name = "off", priority = Priority.P3)
        String off() {
            return "ok";
        }

        @GetMapping("/chinese")
        @Degradable(name = "推荐", priority = Priority.P3, fallback = Degradable.EMPTY)
        List<String> chinese() {
            return List.of("tip");
        }

        @GetMapping("/down")
        @CircuitBreaker(name = "down")
        CompletableFuture<String> down() {
            return CompletableFuture.completedFuture("ok");
        }

        @GetMapping("/slow")
        @Timeout("1s")
        String slow() {
            time.advance(Duration.ofSeconds(1));
            return "late";
        }

        @GetMapping("/handled")
        String handled() {
            throw new BulkheadFullException("handled");
        }

        @GetMapping("/page")
        Mono<ResponseEntity<String>> page() {
            return parts.tips()
                    .map(tips -> ResponseEntity.ok()
                            .cacheControl(CacheControl.maxAge(Duration.ofHours(1)))
                            .body(tips));
        }
    }

    @RestControllerAdvice
    static class Handlers {
        @ExceptionHandler(BulkheadFullException.class)
        ResponseEntity<String> own() {
            return ResponseEntity.status(409).body("ours");
        }
    }

    private static HttpResponse<String> withKey(String path, String key) {
        return server.send(server.request(path).header("X-Key", key));
    }

    @Test
    void aRefusalIsAProblemWithRetryAfterRoundedUp() {
        assertThat(Stream.of("a", "a", "b").map(key -> withKey("/limited", key).statusCode()))
                .containsOnly(200);
        HttpResponse<String> refused = withKey("/limited", "a");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Retry-After")).hasValue("2");
        assertThat(refused.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(new JsonMapper().readValue(refused.body(), Object.class))
                .isEqualTo(Map.of(
                        "title",
                        "Too Many Requests",
                        "status",
                        429,
                        "detail",
                        "Rate limit \"limited\" is used up",
                        "reason",
                        "rate-limited",
                        "guard",
                        "limited"));
    }

    @Test
    void eachReasonHasItsStatusUnlessASettingOrAHandlerSaysOtherwise() {
        assertThat(Stream.of("/off", "/slow", "/down", "/handled")
                        .map(path -> server.get(path).statusCode()))
                .containsExactly(503, 504, 502, 409);
    }

    @Test
    void aDegradedReplySaysSoAndIsNotStored() {
        HttpResponse<String> page = server.get("/page");
        assertThat(page.body()).isEqualTo("none");
        assertThat(page.headers().allValues("Degraded")).containsExactly("tips");
        assertThat(page.headers().allValues("Cache-Control")).containsExactly("no-store");
    }

    @Test
    void aNameOutsideAsciiIsPercentEncodedInTheHeader() {
        assertThat(server.get("/chinese").headers().allValues("Degraded")).containsExactly("%E6%8E%A8%E8%8D%90");
    }

    @Test
    void plainMethodsKnowTheirRequestToo() {
        HttpResponse<String> page = withKey("/plain", "a");
        assertThat(page.body()).isEqualTo("[] [ads]");
        assertThat(page.headers().allValues("Degraded")).containsExactly("ads");
        assertThat(Stream.of("a", "b").map(key -> withKey("/plain", key).statusCode()))
                .containsExactly(429, 200);
    }

    @Test
    void aUserHasAnAllowanceApartFromTheAddress() {
        assertThat(List.of(server.get("/mine").statusCode(), server.get("/mine").statusCode()))
                .containsExactly(200, 429);
        assertThat(server.send(server.request("/mine").header("Authorization", "Basic b3BlcmF0b3I6c2VjcmV0"))
                        .statusCode())
                .isEqualTo(200);
    }
}
