package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.FailedResultException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.OutcomeClassifier.Verdict;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class FailedResultsTest {
    public record Result<T>(int code, T data) {}

    static class Stock {
        private final AtomicInteger calls = new AtomicInteger();

        int calls() {
            return calls.get();
        }

        @CircuitBreaker(name = "it", window = "6", failWhen = "#result.code >= 500")
        Result<String> plain(Result<String> reply) {
            return reply;
        }

        @CircuitBreaker(name = "future", failWhen = "#result.code >= 500", fallback = "noFuture")
        CompletableFuture<Result<String>> future(int code) {
            return CompletableFuture.completedFuture(new Result<>(code, "own"));
        }

        CompletableFuture<Result<String>> noFuture(FailedResultException failed) {
            return CompletableFuture.completedFuture(new Result<>(((Result<?>) failed.result()).code(), "fallback"));
        }

        @CircuitBreaker(name = "mono", failWhen = "#result == null or #result.code >= 500", fallback = "noMono")
        Mono<Result<String>> mono(Mono<Result<String>> reply) {
            return reply;
        }

        Mono<Result<String>> noMono() {
            return Mono.just(new Result<>(200, "fallback"));
        }

        @Retry(backoff = "0ms", retryOn = IOException.class, failWhen = "#result.code == 503")
        Result<String> retried(int code) {
            return new Result<>(code, "attempt " + calls.incrementAndGet());
        }

        @Degradable(name = "kept", stale = "1h", staleScope = "everyone", staleKey = "'all'")
        @CircuitBreaker(name = "kept")
        Object kept(Object reply) {
            return reply;
        }

        @CircuitBreaker(name = "untyped", failWhen = "#result.code >= 500")
        Object untyped(Object reply) {
            return reply;
        }

        @Retry
        ResponseEntity<String> busy(String retryAfter) {
            calls.incrementAndGet();
            return ResponseEntity.status(503).header("Retry-After", retryAfter).build();
        }

        @Retry(backoff = "0ms", failWhen = "true")
        AutoCloseable stream(List<Integer> closed) {
            int attempt = calls.incrementAndGet();
            return () -> closed.add(attempt);
        }
    }

    private static long failures(ApplicationContext context, String name) {
        return Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, name, "failure");
    }

    private static <T> T withTime(ApplicationContext context, Supplier<T> work) {
        return Apps.whileTimePasses(context.getBean(ManualTime.class), 0, work);
    }

    @EnableCaching
    static class Caching {}

    static class Cached {
        private final AtomicInteger calls = new AtomicInteger();

        private Result<String> everyOtherFails() {
            return new Result<>(calls.incrementAndGet() % 2 == 1 ? 503 : 200, "attempt " + calls);
        }

        @Retry(backoff = "0ms", failWhen = "#result.code == 503")
        @Cacheable("plain")
        public Result<String> plain(String key) {
            return everyOtherFails();
        }

        @Retry(backoff = "0ms", failWhen = "#result.get().code == 503")
        @Cacheable(cacheNames = "optional", sync = true)
        public Optional<Result<String>> optional() {
            return Optional.of(everyOtherFails());
        }

        @CircuitBreaker(failWhen = "#result.code == 503")
        @Cacheable("mono")
        public Mono<Result<String>> mono() {
            return Mono.fromSupplier(this::everyOtherFails);
        }
    }

    @Test
    void aFailedResultIsNotCachedSoTheNextAttemptReachesTheMethod() {
        Apps.with(Caching.class, ConcurrentMapCacheManager.class, Cached.class).run(context -> {
            Cached cached = context.getBean(Cached.class);
            for (int i = 0; i < 2; i++) {
                assertThat(withTime(context, () -> cached.plain("key")).data()).isEqualTo("attempt 2");
                assertThat(withTime(context, cached::optional)).contains(new Result<>(200, "attempt 4"));
            }
            assertThat(cached.mono().repeat(2).map(Result::data).collectList().block())
                    .containsExactly("attempt 5", "attempt 6", "attempt 6");
        });
    }

    @EnableCaching(order = 0)
    static class CachingOutsideTheGuards {}

    @Test
    void aFailedResultIsNotCachedOutsideTheGuardsEither() {
        Apps.with(CachingOutsideTheGuards.class, ConcurrentMapCacheManager.class, Cached.class)
                .run(context -> {
                    Cached cached = context.getBean(Cached.class);
                    assertThat(Stream.generate(() -> cached.mono().block().data())
                                    .limit(3))
                            .containsExactly("attempt 1", "attempt 2", "attempt 2");
                });
    }

    @Test
    void failedEnvelopesOpenTheBreakerAndReachTheCallerAsTheyAre() {
        Apps.with(Stock.class).run(context -> {
            Stock stock = context.getBean(Stock.class);
            assertThat(stock.plain(null)).isNull();
            Result<String> failed = new Result<>(500, "down");
            for (int i = 0; i < 5; i++) {
                assertThat(stock.plain(failed)).isSameAs(failed);
            }
            assertThatThrownBy(() -> stock.plain(failed)).isInstanceOf(CircuitOpenException.class);
        });
    }

    @Test
    void theResultOfAFutureOrMonoIsItsValue() {
        Apps.with(Stock.class).run(context -> {
            Stock stock = context.getBean(Stock.class);
            assertThat(stock.future(200)).isCompletedWithValue(new Result<>(200, "own"));
            assertThat(stock.future(502)).isCompletedWithValue(new Result<>(502, "fallback"));
            assertThat(stock.mono(Mono.just(new Result<>(404, "own"))).block().data())
                    .isEqualTo("own");
            assertThat(stock.mono(Mono.just(new Result<>(500, "own"))).block().data())
                    .isEqualTo("fallback");
            assertThat(stock.mono(Mono.empty()).block().data()).isEqualTo("fallback");
        });
    }

    @Test
    void aRetrysOwnExpressionHoldsBesideItsListOfExceptions() {
        Apps.with(Stock.class)
                .run(context -> assertThat(withTime(
                                context, () -> context.getBean(Stock.class).retried(503)))
                        .isEqualTo(new Result<>(503, "attempt 3")));
    }

    @Test
    void aReplyWithAServerErrorIsAFailureWithNoSetting() {
        Apps.with(Stock.class).run(context -> {
            Stock stock = context.getBean(Stock.class);
            stock.kept(ResponseEntity.ok("good"));
            assertThat(stock.kept(ResponseEntity.status(503).build())).isEqualTo(ResponseEntity.ok("good"));
            assertThat(stock.kept(ProblemDetail.forStatus(500))).isEqualTo(ResponseEntity.ok("good"));
            assertThat(stock.kept(ResponseEntity.status(404).build()))
                    .isEqualTo(ResponseEntity.status(404).build());
            assertThat(failures(context, "kept")).isEqualTo(2);
        });
    }

    @Test
    void aReturnedRetryAfterIsHonoured() {
        Apps.with(Stock.class).run(context -> {
            Stock stock = context.getBean(Stock.class);
            assertThat(withTime(context, () -> stock.busy("60")).getStatusCode().value())
                    .isEqualTo(503);
            assertThat(stock.calls()).isEqualTo(1);
            withTime(context, () -> stock.busy("0"));
            assertThat(stock.calls()).isEqualTo(4);
        });
    }

    @Test
    void oneClassifierBeanDecidesWhatIsCountedKeptAndDropped() {
        OutcomeClassifier envelopes = (result, error) -> !(result instanceof Result<?> reply)
                ? Verdict.NO_OPINION
                : reply.code() >= 500
                        ? Verdict.FAILURE
                        : reply.code() >= 400 ? Verdict.BUSINESS_ERROR : Verdict.SUCCESS;
        Apps.with(Stock.class)
                .withBean(OutcomeClassifier.class, () -> envelopes)
                .run(context -> {
                    Stock stock = context.getBean(Stock.class);
                    Result<String> good = new Result<>(200, "good");
                    Result<String> down = new Result<>(500, "down");
                    assertThat(Stream.of(down, good, down, down, new Result<>(404, "gone"), down)
                                    .map(stock::kept)
                                    .map(each -> ((Result<?>) each).code()))
                            .containsExactly(500, 200, 200, 200, 404, 500);
                    assertThat(failures(context, "kept")).isEqualTo(4);
                    assertThat(Apps.count(context.getBean(Engine.class), Kind.FEATURE, "kept", "error"))
                            .isEqualTo(2);
                });
    }

    @Test
    void anExpressionThatFailsInACallLeavesItsResultAlone() {
        Apps.with(Stock.class).run(context -> {
            assertThat(context.getBean(Stock.class).untyped("has no code")).isEqualTo("has no code");
            context.getBean(Stock.class).untyped(new Result<>(500, ""));
            assertThat(failures(context, "untyped")).isEqualTo(1);
        });
    }

    @Test
    void aFailedResultIsClosedOnlyIfItIsReplaced() {
        Apps.with(Stock.class).run(context -> {
            List<Integer> closed = new ArrayList<>();
            withTime(context, () -> context.getBean(Stock.class).stream(closed));
            assertThat(closed).containsExactly(1, 2);
        });
    }

    @Test
    void anEntrysExpressionJudgesLambdasToo() {
        Apps.with()
                .withPropertyValues(
                        "resilience.circuit-breakers.it.standalone=true",
                        "resilience.circuit-breakers.it.fail-when=#result.code >= 500")
                .run(context -> {
                    Guard guard = context.getBean(Resilience.class).guard("it");
                    assertThat(guard.call(() -> new Result<>(500, "own"), error -> new Result<>(200, "fallback"))
                                    .data())
                            .isEqualTo("fallback");
                });
    }

    static class Mistakes {
        @Retry(failWhen = "#result.cod >= 500")
        Result<String> misspelt() {
            return null;
        }

        @Retry(failWhen = "code >= 500")
        Result<String> bare() {
            return null;
        }

        @Retry(failWhen = "#result.code")
        Result<String> noCondition() {
            return null;
        }

        @Retry(failWhen = "#result.code = 500")
        Result<String> assigns() {
            return null;
        }

        @Retry(failWhen = "#r.code >= 500")
        Result<String> otherVariable(Result<String> r) {
            return r;
        }

        @Retry(failWhen = "#result == null")
        void nothing() {}

        @Retry(failWhen = "#result.code >= 500")
        Flux<Result<String>> stream() {
            return null;
        }
    }

    @Test
    void anExpressionThatCannotWorkStopsStartUp() {
        assertThat(Apps.mistakesOf(Apps.with(Mistakes.class)))
                .satisfiesExactlyInAnyOrder(
                        each -> assertThat(each).contains("misspelt()", "Did you mean \"code\""),
                        each -> assertThat(each).contains("bare()", "as in #result.code"),
                        each -> assertThat(each).contains("noCondition()", "must be a condition"),
                        each -> assertThat(each).contains("assigns()", "write =="),
                        each -> assertThat(each).contains("otherVariable(", "only variable is #result"),
                        each -> assertThat(each).contains("nothing()", "one result"),
                        each -> assertThat(each).contains("stream()", "one result"));
    }
}
