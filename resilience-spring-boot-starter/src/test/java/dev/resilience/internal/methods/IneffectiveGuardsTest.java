package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.RateLimitedException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpEntity;
import org.springframework.http.ResponseEntity;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class IneffectiveGuardsTest {
    private static void assertMistake(List<String> mistakes, String method, String text) {
        assertThat(mistakes)
                .filteredOn(mistake -> mistake.contains("." + method + "("))
                .singleElement()
                .asString()
                .contains(text);
    }

    @Bulkhead(1)
    static class Streams {
        ResponseEntity<StreamingResponseBody> download() {
            throw new UnsupportedOperationException();
        }

        HttpEntity<SseEmitter> events() {
            throw new UnsupportedOperationException();
        }

        ResponseEntity<Flux<String>> lines() {
            throw new UnsupportedOperationException();
        }

        Mono<ResponseEntity<Flux<String>>> laterLines() {
            throw new UnsupportedOperationException();
        }

        CompletableFuture<ResponseEntity<? extends StreamingResponseBody>> laterDownload() {
            throw new UnsupportedOperationException();
        }

        List<CompletableFuture<String>> fanOut() {
            throw new UnsupportedOperationException();
        }

        Callable<String> callable() {
            throw new UnsupportedOperationException();
        }

        DeferredResult<String> deferred() {
            throw new UnsupportedOperationException();
        }
    }

    @Test
    void aBulkheadStopsStartUpWhereTheWorkWouldOutliveItsPermit() {
        List<String> mistakes = Apps.mistakesOf(Apps.with(Streams.class));
        assertMistake(mistakes, "download", "the StreamingResponseBody in its result does its work after");
        assertMistake(mistakes, "events", "the SseEmitter in its result");
        assertMistake(mistakes, "lines", "the Flux in its result");
        assertMistake(mistakes, "laterLines", "the Flux in its result");
        assertMistake(mistakes, "laterDownload", "the StreamingResponseBody in its result");
        assertMistake(mistakes, "fanOut", "the CompletableFuture in its result");
        assertMistake(mistakes, "callable", "its work ends after it returns");
        assertMistake(mistakes, "deferred", "its work ends after it returns");
    }

    static class Ineffective {
        @Retry(attempts = -1)
        void negative() {}

        @Bulkhead(-1)
        void negativeLimit() {}

        @Retry(retryOn = CircuitOpenException.class)
        void refusal() {}

        @CircuitBreaker(failOn = OutOfMemoryError.class)
        void fatal() {}

        @Retry(retryOn = InterruptedException.class)
        void cancel() {}

        @Degradable(ignore = RateLimitedException.class)
        void ignoredRefusal() {}

        @Retry(retryOn = FileNotFoundException.class)
        @CircuitBreaker(ignore = IOException.class)
        void overruled() {}

        @CircuitBreaker(slowCallRate = "50%")
        void neverSlow() {}

        @Degradable(staleScope = "everyone")
        void neverStale() {}
    }

    @Test
    void aSettingThatCanHaveNoEffectStopsStartUp() {
        List<String> mistakes = Apps.mistakesOf(Apps.with(Ineffective.class));
        assertMistake(mistakes, "negative", "attempts is -1");
        assertMistake(mistakes, "negativeLimit", "limit is -1");
        assertMistake(mistakes, "refusal", "retry-on names CircuitOpenException, which has no effect");
        assertMistake(mistakes, "fatal", "an Error passes through every guard");
        assertMistake(mistakes, "cancel", "a cancelled call is never retried");
        assertMistake(mistakes, "ignoredRefusal", "ignore names RateLimitedException");
        assertMistake(mistakes, "overruled", "ignore covers it");
        assertMistake(mistakes, "neverSlow", "slow-call-rate has no effect without slow-call");
        assertMistake(mistakes, "neverStale", "stale-scope has no effect without stale");
    }

    @Test
    void aGuardThatOnlyCodeUsesIsCheckedToo() {
        assertThat(Apps.mistakesOf(Apps.with()
                        .withPropertyValues(
                                "resilience.retries.pay.standalone=true",
                                "resilience.retries.pay.retry-on=" + CircuitOpenException.class.getName())))
                .singleElement()
                .asString()
                .contains("retries.pay: retry-on names CircuitOpenException");
    }

    static class Effective {
        @Bulkhead(1)
        <T extends Comparable<T>> Mono<ResponseEntity<List<T>>> plain(T value) {
            return Mono.empty();
        }

        @Timeout("1s")
        @CircuitBreaker
        Mono<ResponseEntity<Flux<String>>> untilTheHeaders() {
            return Mono.empty();
        }

        @Retry(
                retryOn = {IOException.class, DeadlineExceededException.class},
                ignore = FileNotFoundException.class)
        void narrowed() {}

        @Retry(ignore = IOException.class)
        void exceptionToTheDefaults() {}
    }

    @Test
    void similarSettingsThatHaveAnEffectAreAccepted() {
        Apps.with(Effective.class)
                .withPropertyValues("resilience.defaults.retries.retry-on=java.io.IOException")
                .run(context -> assertThat(context).hasNotFailed());
    }
}
