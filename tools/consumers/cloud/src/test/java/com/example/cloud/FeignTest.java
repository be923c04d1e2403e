package com.example.cloud;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.annotation.Timeout;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import feign.Client;
import feign.FeignException;
import feign.RetryableException;
import feign.Retryer;
import feign.codec.ErrorDecoder;
import feign.hc5.ApacheHttp5Client;
import feign.http2client.Http2Client;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestControllerAdvice;

class FeignTest {
    /** Far more than any deadline here, and far less than the peer hangs. */
    private static final Duration IN_TIME = Duration.ofMillis(2500);

    private static ConfigurableApplicationContext app;
    private static Resilience resilience;

    interface Api {
        @GetMapping("/do/{behaviour}")
        String get(@PathVariable String behaviour);

        @PostMapping(path = "/do/{behaviour}", consumes = "text/plain")
        String post(@PathVariable String behaviour, @RequestBody String body);

        @Timeout(name = "annotated", value = "300ms")
        @GetMapping("/do/slow")
        String slow();
    }

    @FeignClient(name = "default", contextId = "plain", url = "${peer}", configuration = OnDefault.class)
    interface Plain extends Api {}

    @FeignClient(name = "apache", url = "${peer}", configuration = OnApache.class)
    interface Apache extends Api {}

    @FeignClient(name = "jdk", url = "${peer}", configuration = OnJdk.class)
    interface Jdk extends Api {}

    /** Its instance is at a host that is not listed. */
    @FeignClient("stock")
    interface Balanced extends Api {}

    @FeignClient(name = "unknown", url = "${peer}", configuration = OnUnknown.class)
    interface Unknown extends Api {}

    @FeignClient(name = "retrying", url = "${peer}", configuration = {OnDefault.class, Retries.class})
    interface Retrying extends Api {}

    static class OnDefault {
        @Bean
        Client client() {
            return new Client.Default(null, null);
        }
    }

    static class OnApache {
        @Bean
        Client client() {
            return new ApacheHttp5Client();
        }
    }

    static class OnJdk {
        @Bean
        Client client() {
            return new Http2Client();
        }
    }

    static class OnUnknown {
        @Bean
        Client client() {
            return new Client.Default(null, null)::execute;
        }
    }

    static class Retries {
        @Bean
        Retryer retryer() {
            return new Retryer.Default(10_000, 10_000, 3);
        }

        /** Makes every error retryable, as applications often do. */
        @Bean
        ErrorDecoder errors() {
            return (method, reply) -> {
                Exception error = new ErrorDecoder.Default().decode(method, reply);
                return error instanceof RetryableException
                        ? error
                        : new RetryableException(
                                reply.status(), "again", reply.request().httpMethod(), error, (Long) null, reply.request());
            };
        }
    }

    static class BizException extends RuntimeException {}

    @EnableAutoConfiguration
    @EnableFeignClients(
            clients = {
                Plain.class, Apache.class, Jdk.class, Balanced.class, Unknown.class, Retrying.class
            })
    @RestControllerAdvice
    static class Caller {
        @ExceptionHandler
        String answer(BizException e) {
            return "sorry";
        }
    }

    @BeforeAll
    static void start() {
        app = Peer.start(
                Caller.class,
                "peer=" + Peer.URL,
                "spring.cloud.discovery.client.simple.instances.stock[0].uri=http://localhost:" + Peer.PORT,
                "spring.cloud.loadbalancer.retry.retryable-status-codes=429,500,504",
                "spring.cloud.loadbalancer.retry.retry-on-all-exceptions=true",
                "spring.cloud.loadbalancer.retry.max-retries-on-same-service-instance=2",
                "spring.cloud.loadbalancer.retry.max-retries-on-next-service-instance=0",
                "resilience.http.propagate-to=127.0.0.1,stock");
        resilience = app.getBean(Resilience.class);
        resilience.define(Kind.TIMEOUT, "short", Map.of("duration", "300ms"));
        resilience.define(Kind.TIMEOUT, "long", Map.of("duration", "20s"));
        resilience.define(Kind.FEATURE, "long", Map.of("priority", "P2"));
        clients().forEach(client -> app.getBean(client).get("echo")); // So that no deadline is spent on loading classes.
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void forgetHits() {
        Stream.of("shed", "busy", "slow", "ran-out", "broken").forEach(Peer::takeHits);
    }

    static Stream<Class<? extends Api>> clients() {
        return Stream.of(Plain.class, Apache.class, Jdk.class, Balanced.class);
    }

    private static String get(String guard, Class<? extends Api> client, String behaviour) {
        return resilience.guard(guard).call(() -> app.getBean(client).get(behaviour));
    }

    private static Guard newGuard(Kind kind, Map<String, ?> settings) {
        String name = UUID.randomUUID().toString();
        resilience.define(kind, name, settings);
        return resilience.guard(name);
    }

    private static void assertTimesOut(ThrowingCallable call) {
        long start = System.nanoTime();
        assertThatThrownBy(call).isInstanceOf(DeadlineExceededException.class);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(IN_TIME);
    }

    @ParameterizedTest
    @MethodSource("clients")
    void theDeadlineEndsTheWaitForAReply(Class<? extends Api> client) {
        assertTimesOut(app.getBean(client)::slow);
        assertThat(Peer.takeHits("slow")).isEqualTo(1);
    }

    @ParameterizedTest
    @MethodSource("clients")
    void theDeadlineEndsAStalledBody(Class<? extends Api> client) {
        assertTimesOut(() -> resilience.guard("short").call(() -> {
            try {
                return app.getBean(client).get("stall");
            } catch (FeignException wrongType) {
                throw new AssertionError(wrongType);
            }
        }));
    }

    @ParameterizedTest
    @MethodSource("clients")
    void headersGoOnlyToListedHostsAndServices(Class<? extends Api> client) {
        assertThat(get("long", client, "headers")).isEqualTo("P2 true");
        assertThat(get("long", client, "to-listed")).isEqualTo("P2 true");
        assertThat(app.getBean(client).get("headers")).isEqualTo("null false");
    }

    @ParameterizedTest
    @ValueSource(classes = {Plain.class, Apache.class, Jdk.class})
    void aRedirectToAnotherHostLosesTheHeaders(Class<? extends Api> client) {
        assertThat(get("long", client, "to-unlisted")).isEqualTo("null false");
    }

    @Test
    void anUnknownClientSendsNoHeadersAndStillEndsInTime() {
        assertThat(get("long", Unknown.class, "headers")).isEqualTo("null false");
        assertTimesOut(app.getBean(Unknown.class)::slow);
    }

    @ParameterizedTest
    @MethodSource("clients")
    void aBodyIsSentAndSurvivesARedirect(Class<? extends Api> client) {
        for (String behaviour : new String[] {"echo", "to-echo"}) {
            assertThat(resilience.guard("long").call(() -> app.getBean(client).post(behaviour, "order")))
                    .isEqualTo("POST order");
        }
    }

    @ParameterizedTest
    @MethodSource("clients")
    void aPeerThatRanOutOfOurTimeIsOurTimeoutAndIsNotAskedAgain(Class<? extends Api> client) {
        assertTimesOut(() -> get("long", client, "ran-out"));
        assertThat(Peer.takeHits("ran-out")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(classes = {Plain.class, Apache.class, Jdk.class, Balanced.class, Retrying.class})
    void aShedRequestIsNotRepeatedAndOpensNoBreaker(Class<? extends Api> client) {
        String name = UUID.randomUUID().toString();
        resilience.define(Kind.RETRY, name, Map.of());
        resilience.define(Kind.CIRCUIT_BREAKER, name, Map.of("window", 1));
        assertThatThrownBy(() -> get(name, client, "shed"))
                .isInstanceOfSatisfying(FeignException.class, e -> assertThat(e.status()).isEqualTo(429));
        assertThat(Peer.takeHits("shed")).isEqualTo(1);
        assertThat(get(name, client, "echo")).startsWith("GET");
    }

    @Test
    void mostRequestsThatThePeerWouldShedAreNotSent() {
        Guard extra = newGuard(Kind.FEATURE, Map.of("priority", "P3"));
        for (int i = 0; i < 200; i++) {
            assertThatThrownBy(() -> extra.call(() -> app.getBean(Jdk.class).post("shed", "")))
                    .isInstanceOfSatisfying(
                            FeignException.class,
                            e -> assertThat(e.status()).isEqualTo(HttpStatus.TOO_MANY_REQUESTS.value()));
        }
        assertThat(Peer.takeHits("shed")).isBetween(1, 150);
    }

    @Test
    void aRetryWaitsForRetryAfter() {
        Guard retry = newGuard(Kind.RETRY, Map.of("attempts", 2, "backoff", "1ms", "max-backoff", "5s"));
        long start = System.nanoTime();
        assertThatThrownBy(() -> retry.call(() -> app.getBean(Plain.class).get("busy")))
                .isInstanceOf(FeignException.class);
        assertThat(Peer.takeHits("busy")).isEqualTo(2);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofSeconds(1));
    }

    @Test
    void feignsRetryerDoesNotWaitPastTheDeadline() {
        assertThatThrownBy(() -> get("short", Retrying.class, "busy")).isInstanceOf(FeignException.class);
        assertThat(Peer.takeHits("busy")).isEqualTo(1);

        assertTimesOut(() -> get("short", Retrying.class, "broken"));
        assertThat(Peer.takeHits("broken")).isEqualTo(1);
    }

    @Test
    void theBalancerStillRetriesAFailure() {
        assertThatThrownBy(() -> get("long", Balanced.class, "broken")).hasMessageContaining("[broken]");
        assertThat(Peer.takeHits("broken")).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(classes = {Plain.class, Balanced.class})
    void aFailureThatTheApplicationHidesStillOpensTheBreaker(Class<? extends Api> client) {
        Guard breaker = newGuard(Kind.CIRCUIT_BREAKER, Map.of("window", 1));
        ThrowingCallable hidden = () -> breaker.call(() -> {
            try {
                return app.getBean(client).get("broken");
            } catch (FeignException e) {
                throw new BizException();
            }
        });
        assertThatThrownBy(hidden).isInstanceOf(BizException.class);
        assertThatThrownBy(hidden).isInstanceOf(CircuitOpenException.class);
    }
}
