package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.FailedResultException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.OutcomeClassifier.Verdict;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ClassifierContractTest extends Contract {
    private static Supplier<CompletableFuture<String>> returning(String result) {
        return () -> CompletableFuture.completedFuture(result);
    }

    @BeforeEach
    void classify() {
        resilience.addClassifier((result, error) -> {
            String text = error == null ? (String) result : String.valueOf(error.getMessage());
            return text.startsWith("500")
                    ? Verdict.FAILURE
                    : text.startsWith("404")
                            ? Verdict.BUSINESS_ERROR
                            : text.startsWith("200") ? Verdict.SUCCESS : Verdict.NO_OPINION;
        });
    }

    /** A stream has no one result, so it shows in each scenario what happens with no verdict. */
    private <T> T judged(T forOneResult, T forAStream) {
        return shape.isStream() ? forAStream : forOneResult;
    }

    @Test
    void aFailedResultIsRetriedAndCountedAndTheCallerGetsTheLastOne() {
        define(Kind.RETRY, "");
        Pending call = call(
                define(Kind.CIRCUIT_BREAKER, ""),
                () -> returning("500 #" + attempts.size()).get());
        advance("1m");
        assertThat(call.value()).isEqualTo(judged("500 #3", "500 #1"));
        assertThat(count(Kind.CIRCUIT_BREAKER, "failure")).isEqualTo(judged(3L, 0L));
    }

    @Test
    void aRefusedRetryGivesTheFailedResultBeforeIt() {
        define(Kind.RETRY, "");
        Pending call = call(define(Kind.CIRCUIT_BREAKER, "window=1"), returning("500"));
        advance("1m");
        assertThat(call.value()).isEqualTo("500");
        assertThat(attempts).hasSize(1);
    }

    @Test
    void aFallbackSeesTheFailedResultAndItsOwnIsNotJudged() {
        define(Kind.CIRCUIT_BREAKER, "");
        Pending call = call(
                define(Kind.FEATURE, ""),
                returning("500"),
                error -> ((FailedResultException) error).result() + " again");
        assertThat(call.value()).isEqualTo(judged("500 again", "500"));
        assertThat(count(Kind.FEATURE, "fallback")).isEqualTo(judged(1L, 0L));
        assertThat(count(Kind.FEATURE, "error")).isZero();
    }

    @Test
    void aBusinessResultIsNeitherRetriedNorCountedNorReplaced() {
        define(Kind.RETRY, "");
        assertThat(call(define(Kind.CIRCUIT_BREAKER, ""), returning("404"), error -> "fallback")
                        .value())
                .isEqualTo("404");
        assertThat(count(Kind.CIRCUIT_BREAKER, "ignored")).isEqualTo(judged(1L, 0L));
    }

    @Test
    void anExceptionThatIsASuccessReachesTheCallerAndCountsAsOne() {
        define(Kind.RETRY, "");
        IOException answer = new IOException("200");
        assertThat(call(define(Kind.CIRCUIT_BREAKER, ""), throwing(answer), error -> "fallback")
                        .error())
                .isSameAs(answer);
        assertThat(count(Kind.CIRCUIT_BREAKER, "success")).isEqualTo(1);
    }

    @Test
    void aClassifierOutranksTheHostButNotTheMethodsOwnLists() {
        resilience.addClassifier((result, error) -> error instanceof NotFound ? Verdict.FAILURE : Verdict.NO_OPINION);
        Guard guard = define(Kind.CIRCUIT_BREAKER, "ignore=java.io.EOFException fail-on=java.io.FileNotFoundException");
        assertThat(call(guard, throwing(new NotFound()), error -> "fallback").value())
                .isEqualTo("fallback");
        assertThat(call(guard, throwing(new FileNotFoundException("404")), error -> "fallback")
                        .value())
                .isEqualTo("fallback");
        assertThat(call(guard, throwing(new EOFException("500")), error -> "fallback")
                        .error())
                .isInstanceOf(EOFException.class);
    }

    @Test
    void aRefusalIsNeverClassified() {
        resilience.addClassifier((result, error) -> Verdict.FAILURE);
        call(define(Kind.CIRCUIT_BREAKER, ""), throwing(new CircuitOpenException("nested", 0)));
        assertThat(count(Kind.CIRCUIT_BREAKER, "failure")).isZero();
    }

    @Test
    void aClassifierThatThrowsHasNoOpinion() {
        resilience.addClassifier((result, error) -> {
            throw new NoClassDefFoundError();
        });
        Guard guard = define(Kind.CIRCUIT_BREAKER, "");
        assertThat(call(guard, ok).value()).isEqualTo("ok");
        assertThat(call(guard, failing).error()).isSameAs(down);
        assertThat(count(Kind.CIRCUIT_BREAKER, "failure")).isEqualTo(1);
    }

    @Test
    void anExpressionWithNoHostToReadItIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> define(Kind.RETRY, "fail-when=#result"))
                .withMessageContaining("OutcomeClassifier");
    }
}
