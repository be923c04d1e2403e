package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeoutContractTest extends Contract {
    @Test
    void endsTheCallAtItsDeadline() {
        Pending call = call(define(Kind.TIMEOUT, "duration=200ms"), taking("5s"));
        advance("199ms");
        assertThat(call.isDone()).isFalse();
        advance("1ms");
        assertThat(call.error()).isInstanceOf(DeadlineExceededException.class).hasMessageContaining("200 ms");
    }

    @Test
    void aCallThatEndsInTimeLeavesNoTimer() {
        Pending call = call(define(Kind.TIMEOUT, "duration=200ms"), taking("199ms"));
        advance("199ms");
        assertThat(call.value()).isEqualTo("ok");
        assertThat(clock.timers()).isZero();
    }

    @Test
    void theClockStartsOnEntrySoALateResultIsATimeout() {
        Pending call = call(define(Kind.TIMEOUT, "duration=200ms"), () -> {
            advance("2s");
            return ok.get();
        });
        assertThat(call.error()).isInstanceOf(DeadlineExceededException.class);
    }

    @Test
    void theWorkSeesItsDeadline() {
        Pending call = call(
                define(Kind.TIMEOUT, "duration=200ms"),
                () -> CompletableFuture.completedFuture(
                        Deadline.current().orElseThrow().remaining().toString()));
        assertThat(call.value()).isEqualTo("PT0.2S");
        assertThat(Deadline.current()).isEmpty();
    }

    @Test
    void aTimeoutCountsAgainstTheBreakerAndItsFallbackHasNoDeadline() {
        define(Kind.TIMEOUT, "duration=200ms");
        Pending call = call(
                define(Kind.CIRCUIT_BREAKER, "window=1"),
                hanging,
                error -> Deadline.current() + " " + Thread.currentThread().isInterrupted());
        advance("200ms");
        assertThat(call.value()).isEqualTo("Optional.empty false");
        assertThat(state(Kind.CIRCUIT_BREAKER, "state")).isEqualTo("open");
    }

    @Test
    void waitingForAPermitIsNotPartOfTheAttempt() {
        define(Kind.TIMEOUT, "duration=200ms");
        List<Pending> calls = calls(2, define(Kind.RATE_LIMIT, "rate=1/s max-wait=1s"), taking("100ms"));
        advance("2s");
        assertThat(calls).extracting(Pending::value).containsExactly("ok", "ok");
    }

    @Test
    void aCancelLeavesNoTimerAndRunsNoFallback() {
        define(Kind.TIMEOUT, "duration=200ms");
        cancel(call(define(Kind.FEATURE, ""), hanging, error -> "fallback"));
        assertThat(clock.timers()).isZero();
        assertThat(count(Kind.FEATURE, "fallback") + count(Kind.FEATURE, "served"))
                .isZero();
    }

    @ParameterizedTest
    @CsvSource({"shadow, 1", "off, 0"})
    void stopsNothingUnlessEnforced(String mode, long shadowed) {
        Pending call = call(define(Kind.TIMEOUT, "duration=200ms mode=" + mode), taking("1s"));
        advance("1s");
        assertThat(call.value()).isEqualTo("ok");
        assertThat(count(Kind.TIMEOUT, "shadowed")).isEqualTo(shadowed);
    }

    @Test
    void aListenersErrorReplacesNoResultAndStopsNoOtherListener() {
        resilience.addListener(event -> {
            throw new NoClassDefFoundError("missing");
        });
        List<Event> later = new CopyOnWriteArrayList<>();
        resilience.addListener(later::add);
        define(Kind.TIMEOUT, "duration=200ms");
        define(Kind.CIRCUIT_BREAKER, "window=1");
        Pending call = call(define(Kind.FEATURE, ""), hanging, error -> "fallback");
        advance("200ms");
        assertThat(call.value()).isEqualTo("fallback");
        assertThat(later).extracting(Event::type).contains(Event.Type.STATE_CHANGED, Event.Type.DEGRADED);
    }
}
