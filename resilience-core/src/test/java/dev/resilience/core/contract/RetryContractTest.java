package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetryContractTest extends Contract {
    @Test
    void triesThreeTimesWithDoublingPausesAndThenFallsBackOnce() {
        define(Kind.RETRY, "");
        define(Kind.CIRCUIT_BREAKER, "");
        Pending call = call(define(Kind.FEATURE, ""), failing, error -> "after " + attempts.size());
        advance("1s");
        assertThat(call.value()).isEqualTo("after 3");
        assertThat(attempts.get(1)).isBetween(50L, 100L);
        assertThat(attempts.get(2) - attempts.get(1)).isBetween(100L, 200L);
        assertThat(count(Kind.CIRCUIT_BREAKER, "failure")).isEqualTo(3);
        assertThat(count(Kind.FEATURE, "fallback")).isEqualTo(1);
    }

    @Test
    void stopsAtTheFirstSuccess() {
        Pending call = call(define(Kind.RETRY, "attempts=5"), () -> (attempts.size() < 2 ? failing : ok).get());
        advance("1m");
        assertThat(call.value()).isEqualTo("ok");
        assertThat(attempts).hasSize(2);
    }

    @Test
    void retriesOnlyTheFailuresThatItWasToldTo() {
        Guard guard = define(Kind.RETRY, "retry-on=java.lang.RuntimeException");
        for (Throwable error : List.of(down, new NotFound(), new CircuitOpenException("nested", 0))) {
            assertThat(call(guard, throwing(error)).error()).isSameAs(error);
        }
        assertThat(attempts).hasSize(3);
    }

    @Test
    void retriesNothingInsideAnInheritedTransaction() {
        inTransaction = true;
        assertThat(call(define(Kind.RETRY, ""), failing).error()).isSameAs(down);
    }

    @Test
    void aRefusedRetryReportsTheFailureBeforeIt() {
        define(Kind.RETRY, "");
        Pending call = call(define(Kind.CIRCUIT_BREAKER, "window=1"), failing);
        advance("1s");
        assertThat(call.error()).isSameAs(down);
        assertThat(attempts).hasSize(1);
    }

    @Test
    void aCancelDuringABackoffEndsTheCallAtOnce() {
        Pending call = call(define(Kind.RETRY, ""), failing);
        cancel(call);
        assertThat(call.isDone()).isTrue();
        advance("1m");
        assertThat(attempts).hasSize(1);
    }

    @Test
    void eachAttemptHasItsOwnTimeout() {
        define(Kind.TIMEOUT, "duration=200ms");
        Pending call = call(
                define(Kind.RETRY, ""),
                () -> taking(attempts.size() == 1 ? "210ms" : "190ms").get());
        advance("1s");
        assertThat(call.value()).isEqualTo("ok");
        assertThat(attempts).hasSize(2);
    }

    @Test
    void theBudgetKeepsAnOutageFromMultiplyingTheLoad() {
        calls(100, define(Kind.RETRY, "backoff=0"), failing);
        assertThat(attempts).hasSizeBetween(118, 120);
    }
}
