package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Event;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BreakerContractTest extends Contract {
    private Guard breaker(String settings) {
        return define(Kind.CIRCUIT_BREAKER, settings);
    }

    private Guard readyToProbe(int probes) {
        Guard guard = breaker("window=2 open-for=30s probes=" + probes);
        calls(2, guard, failing);
        advance("30s");
        return guard;
    }

    private Object circuit() {
        return state(Kind.CIRCUIT_BREAKER, "state");
    }

    @Test
    void opensOnTheFifthFailureAndNamesItsCause() {
        Guard guard = breaker("window=10 minimum-calls=5");
        assertThat(calls(4, guard, failing)).extracting(Pending::error).containsOnly(down);
        assertThat(circuit()).isEqualTo("closed");
        call(guard, failing);
        advance("10s");
        assertThat(call(guard, ok).error())
                .isInstanceOfSatisfying(
                        CircuitOpenException.class,
                        refusal -> assertThat(refusal.retryAfter()).contains(Duration.ofSeconds(20)));
        assertThat(attempts).hasSize(5);
        assertThat(details(Event.Type.STATE_CHANGED))
                .containsExactly("open: 5 of 5 calls failed, the last with java.io.IOException");
    }

    @Test
    void aCountWindowCountsOnlyTheLastCalls() {
        Guard guard = breaker("window=4");
        call(guard, failing);
        calls(10, guard, ok);
        call(guard, failing);
        assertThat(circuit()).isEqualTo("closed");
        call(guard, failing);
        assertThat(circuit()).isEqualTo("open");
    }

    @Test
    void aTimeWindowForgetsOldCalls() {
        Guard guard = breaker("window=60s minimum-calls=3");
        calls(2, guard, failing);
        advance("60s");
        calls(2, guard, failing);
        assertThat(circuit()).isEqualTo("closed");
        advance("56s");
        call(guard, failing);
        assertThat(circuit()).isEqualTo("open");
    }

    @Test
    void opensOnSlowCallsThatSucceed() {
        Guard guard = breaker("window=5 slow-call=2s");
        calls(2, guard, taking("2s"));
        calls(3, guard, taking("2001ms"));
        advance("3s");
        assertThat(circuit()).isEqualTo("closed");
        Pending last = call(guard, taking("3s"));
        advance("3s");
        assertThat(last.value()).isEqualTo("ok");
        assertThat(details(Event.Type.STATE_CHANGED)).containsExactly("open: 4 of 5 calls were slow");
    }

    @Test
    void outcomesThatAreNotFailuresOfTheDependencyAreNotCounted() {
        Guard guard = breaker("window=2 ignore=java.lang.IllegalStateException");
        for (Throwable error : List.of(
                new NotFound(),
                new IllegalStateException(),
                new BulkheadFullException("nested"),
                new AssertionError())) {
            assertThat(call(guard, throwing(error)).error()).isSameAs(error);
        }
        cancel(call(guard, hanging));
        assertThat(state(Kind.CIRCUIT_BREAKER, "windowCalls")).isEqualTo(0L);
    }

    @Test
    void admitsOnlyItsProbesAndClosesWhenTheyPass() {
        List<Pending> calls = calls(4, readyToProbe(3), taking("1s"));
        assertThat(calls).extracting(Pending::isDone).containsExactly(false, false, false, true);
        assertThat(circuit()).isEqualTo("half-open");
        advance("1s");
        assertThat(circuit()).isEqualTo("closed");
        assertThat(state(Kind.CIRCUIT_BREAKER, "windowCalls")).isEqualTo(0L);
    }

    @Test
    void opensAgainAsSoonAsEnoughProbesHaveFailed() {
        Guard guard = readyToProbe(3);
        call(guard, failing);
        assertThat(circuit()).isEqualTo("half-open");
        call(guard, failing);
        assertThat(circuit()).isEqualTo("open");
    }

    @Test
    void aBusinessErrorPassesAsAProbe() {
        call(readyToProbe(1), throwing(new NotFound()));
        assertThat(circuit()).isEqualTo("closed");
    }

    @Test
    void aProbeThatIsCancelledOrRefusedFurtherInOnlyFreesItsPlace() {
        Guard guard = readyToProbe(1);
        cancel(call(guard, taking("1s")));
        advance("1s");
        call(guard, throwing(new BulkheadFullException("nested")));
        assertThat(circuit()).isEqualTo("half-open");
        call(guard, ok);
        assertThat(circuit()).isEqualTo("closed");
    }

    @Test
    void aProbeThatHangsForEverCountsAsFailed() {
        Guard guard = readyToProbe(1);
        call(guard, hanging);
        advance("30s");
        assertThat(call(guard, ok).error()).isInstanceOf(CircuitOpenException.class);
        assertThat(circuit()).isEqualTo("open");
        advance("30s");
        call(guard, ok);
        assertThat(circuit()).isEqualTo("closed");
    }

    @Test
    void healthyCallsThatOutlastOpenForStillCloseIt() {
        Guard guard = readyToProbe(1);
        for (int i = 0; i < 12; i++) {
            call(guard, taking("45s"));
            advance("10s");
        }
        assertThat(circuit()).isEqualTo("closed");
    }

    @Test
    void aLateResultCannotTouchANewerState() {
        Guard guard = breaker("window=1 probes=1");
        CompletableFuture<String> late = new CompletableFuture<>();
        call(guard, () -> late);
        call(guard, failing);
        advance("30s");
        call(guard, ok);
        late.completeExceptionally(down);
        settle();
        assertThat(circuit()).isEqualTo("closed");
    }

    @Test
    void eachKeyHasItsOwnCircuit() {
        Guard guard = breaker("window=1 per=#host");
        call(guard.key("a"), failing);
        assertThat(call(guard.key("a"), ok).error()).isInstanceOf(CircuitOpenException.class);
        assertThat(call(guard.key("b"), ok).value()).isEqualTo("ok");
        assertThat(state(Kind.CIRCUIT_BREAKER, "openKeys")).isEqualTo(1L);
    }

    @Test
    void aForcedModeHoldsWhileOpenForPasses() {
        Guard guard = breaker("window=1");
        call(guard, failing);
        resilience.change("circuit-breakers.it.mode", "open");
        advance("1h");
        assertThat(call(guard, ok).error()).isInstanceOf(CircuitOpenException.class);
        resilience.reset("circuit-breakers.it.mode");
        assertThat(call(guard, ok).value()).isEqualTo("ok");
    }

    @ParameterizedTest
    @CsvSource({"shadow, 2, open", "off, 0, off"})
    void refusesNothingUnlessEnforced(String mode, long shadowed, String state) {
        calls(3, breaker("window=1 mode=" + mode), failing);
        assertThat(attempts).hasSize(3);
        assertThat(count(Kind.CIRCUIT_BREAKER, "shadowed")).isEqualTo(shadowed);
        assertThat(circuit()).isEqualTo(state);
    }

    @Test
    void failuresCarryOverToANewWindow() {
        Guard guard = breaker("window=10 minimum-calls=5");
        calls(4, guard, failing);
        resilience.change("circuit-breakers.it.window", "60s");
        call(guard, failing);
        assertThat(circuit()).isEqualTo("open");
    }
}
