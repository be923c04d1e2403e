package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Degraded;
import dev.resilience.core.FeatureOffException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.spi.CurrentCall;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DegradationContractTest extends Contract {
    final Function<Throwable, String> fallback = error -> "fallback";

    /** A stream keeps no stale value, and goes straight to its fallback. */
    private String stale() {
        return shape.isStream() ? "fallback" : "ok";
    }

    /** The priorities whose features still run. */
    private String running(String settings, String key, String value) {
        Stream.of(Priority.values()).forEach(each -> define(Kind.FEATURE, each.name(), settings + " priority=" + each));
        resilience.change(key, value);
        return String.join(
                " ",
                Stream.of(Priority.values())
                        .map(Priority::name)
                        .filter(name ->
                                !call(resilience.guard(name), ok).result().isCompletedExceptionally())
                        .toList());
    }

    @Test
    void aFeatureThatIsOffGivesItsDefaultValueAndTellsTheRequest() {
        CurrentCall.setRequest(new TestRequest("192.0.2.1", null, null));
        assertThat(call(define(Kind.FEATURE, "state=off"), ok, fallback).value())
                .isEqualTo("fallback");
        assertThat(attempts).isEmpty();
        assertThat(Degraded.features()).containsExactly("it");
    }

    @Test
    void withNoFallbackItIsPlainlyOffUntilSwitchedBack() {
        Guard guard = define(Kind.FEATURE, "");
        resilience.change("features.it.state", "off");
        assertThat(call(guard, ok).error())
                .isInstanceOf(FeatureOffException.class)
                .hasMessageContaining("own switch");
        resilience.reset("features.it.state");
        assertThat(call(guard, ok).value()).isEqualTo("ok");
    }

    @Test
    void aFallbackIsGivenTheFailureWithoutItsWrapper() {
        Pending call = call(define(Kind.FEATURE, ""), throwing(new CompletionException(down)), Throwable::toString);
        assertThat(call.value()).isEqualTo("java.io.IOException: down");
    }

    @Test
    void whatTheFallbackThrowsReachesTheCaller() {
        RuntimeException broken = new IllegalStateException();
        Pending call = call(define(Kind.FEATURE, ""), failing, error -> {
            throw broken;
        });
        assertThat(call.error()).isSameAs(broken);
    }

    @Test
    void aStaleValueComesFirstUntilItIsTooOld() {
        Guard guard = define(Kind.FEATURE, "stale=10m stale-scope=everyone").key(1);
        call(guard, ok);
        advance("10m");
        assertThat(call(guard, failing, fallback).value()).isEqualTo(stale());
        assertThat(call(guard.key(2), failing, fallback).value()).isEqualTo("fallback");
        advance("1ms");
        assertThat(call(guard, failing, fallback).value()).isEqualTo("fallback");
    }

    @Test
    void nobodySeesAnotherUsersStaleValue() {
        Guard guard = define(Kind.FEATURE, "stale=10m").key(1);
        call(guard, ok);
        assertThat(call(guard, failing, fallback).value()).isEqualTo("fallback");
        user = "ann";
        call(guard, ok);
        assertThat(call(guard, failing, fallback).value()).isEqualTo(stale());
        user = "bob";
        assertThat(call(guard, failing, fallback).value()).isEqualTo("fallback");
        user = "ann";
        CurrentCall.setRequest(new TestRequest("192.0.2.1", "another-tenant", null));
        assertThat(call(guard, failing, fallback).value()).isEqualTo("fallback");
    }

    @Test
    void aBusinessErrorReachesTheCallerAndEndsTheStaleValue() {
        Guard guard = define(Kind.FEATURE, "stale=10m stale-scope=everyone").key(1);
        call(guard, ok);
        assertThat(call(guard, throwing(new NotFound()), fallback).error()).isInstanceOf(NotFound.class);
        assertThat(call(guard, failing, fallback).value()).isEqualTo("fallback");
    }

    @Test
    void nothingHidesAnErrorOrADoomedTransaction() {
        Guard guard = define(Kind.FEATURE, "");
        assertThat(call(guard, throwing(new AssertionError()), fallback).error())
                .isInstanceOf(AssertionError.class);
        doomed = true;
        assertThat(call(guard, failing, fallback).error()).isSameAs(down);
    }

    @Test
    void theCorePathFallsBackOnlyForAFailingDependency() {
        define(Kind.RATE_LIMIT, "rate=2/m");
        define(Kind.CIRCUIT_BREAKER, "window=1");
        Guard guard = define(Kind.FEATURE, "priority=P0");
        assertThat(call(guard, failing, fallback).value()).isEqualTo("fallback");
        assertThat(call(guard, ok, fallback).value()).isEqualTo("fallback");
        assertThat(resilience.limiter("it").tryAcquire(null, 1)).isTrue();
        assertThat(call(guard, ok, fallback).error()).isInstanceOf(RateLimitedException.class);
    }

    @Test
    void aCallOfTwoFeaturesIsTimedOnceAndLeavesNoLoadBehind() {
        Guard alone = define(Kind.FEATURE, "outer", "priority=P3");
        define(Kind.FEATURE, "priority=P3");
        Guard both = resilience.guard("outer", "it");
        for (int i = 0; i < 400; i++) {
            Pending call = call(i < 200 ? alone : both, taking("50ms"));
            advance("50ms");
            assertThat(call.value()).as("call " + i).isEqualTo("ok");
        }
        assertThat(engine.traffic().lanes().get(3).within(64)).isEqualTo(400);
    }

    @ParameterizedTest
    @CsvSource({"none, P0 P1 P2 P3", "P3, P0 P1 P2", "p2, P0 P1", "P1, P0"})
    void theLevelSwitchesOffItsPriorityAndBelow(String level, String left) {
        assertThat(running("", "degradation.level", level)).isEqualTo(left);
    }

    @ParameterizedTest
    @CsvSource({"none, P0 P1 P2 P3", "P3, P0 P1 P2", "P2, P0 P1", "P1, P0", "all, ''"})
    void readOnlyModeStopsWritesAtItsPriorityAndBelow(String level, String left) {
        assertThat(running("writes=true state=on", "degradation.read-only", level))
                .isEqualTo(left);
    }

    @ParameterizedTest
    @CsvSource({"writes=false, read-only, all", "state=on, level, P1", "mode=shadow, level, P1", "mode=off, level, P1"})
    void aSwitchSparesWhatIsExemptFromIt(String settings, String key, String value) {
        assertThat(running(settings, "degradation." + key, value)).isEqualTo("P0 P1 P2 P3");
    }
}
