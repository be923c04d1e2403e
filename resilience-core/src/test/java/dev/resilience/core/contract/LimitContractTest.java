package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.spi.CurrentCall;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LimitContractTest extends Contract {
    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void refusesPastTheRateAndSaysWhenToComeBack(String algorithm) {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1/s algorithm=" + algorithm);
        assertThat(call(guard, ok).value()).isEqualTo("ok");
        advance("400ms");
        assertThat(call(guard, ok).error()).isInstanceOfSatisfying(RateLimitedException.class, refusal -> {
            assertThat(refusal.guard()).isEqualTo("it");
            assertThat(refusal.retryAfter()).contains(Duration.ofMillis(600));
        });
        advance("600ms");
        call(guard, ok);
        assertThat(attempts).containsExactly(0L, 1000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window", "leaky-bucket"})
    void waitsUpToMaxWaitAndRefusesTheRestAtOnce(String algorithm) {
        List<Pending> calls = calls(4, define(Kind.RATE_LIMIT, "rate=1/s max-wait=2s algorithm=" + algorithm), ok);
        assertThat(calls).extracting(Pending::isDone).containsExactly(true, false, false, true);
        assertThat(calls.get(3).error()).isInstanceOf(RateLimitedException.class);
        advance("5s");
        assertThat(attempts).containsExactly(0L, 1000L, 2000L);
    }

    @Test
    void aLeakyBucketSpacesCallsAndRefusesItsOverflowAtOnce() {
        Guard guard = define(Kind.RATE_LIMIT, "rate=10/s burst=100 max-wait=1m algorithm=leaky-bucket");
        assertThat(calls(200, guard, ok).subList(100, 200))
                .allSatisfy(call -> assertThat(call.error()).isInstanceOf(RateLimitedException.class));
        advance("1m");
        assertThat(attempts)
                .isEqualTo(LongStream.range(0, 100).map(i -> i * 100).boxed().toList());
    }

    @Test
    void aLeakyBucketWithNoBurstIsBoundedByMaxWaitAloneWhateverTheCost() {
        calls(
                4,
                define(Kind.RATE_LIMIT, "rate=10/s max-wait=2s algorithm=leaky-bucket")
                        .cost(10),
                ok);
        advance("5s");
        assertThat(attempts).containsExactly(0L, 1000L, 2000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window", "leaky-bucket"})
    void aWaiterThatGivesUpNeverRunsAndFreesItsPermit(String algorithm) {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1/s max-wait=1s algorithm=" + algorithm);
        cancel(calls(2, guard, ok).get(1));
        assertThat(clock.timers()).isZero();
        Pending next = call(guard, ok);
        advance("5s");
        assertThat(next.value()).isEqualTo("ok");
        assertThat(attempts).containsExactly(0L, 1000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window", "leaky-bucket"})
    void aWaiterThatLeavesTheMiddleOfTheQueueLetsNoTwoCallsGoTogether(String algorithm) {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1/s max-wait=5s algorithm=" + algorithm);
        cancel(calls(3, guard, ok).get(1));
        call(guard, ok);
        advance("5s");
        assertThat(attempts).containsExactly(0L, 2000L, 3000L);
    }

    @Test
    void aCallThatItsUsersLimitRefusesUsesNothingOfTheGlobalOne() {
        define(Kind.RATE_LIMIT, "rate=3/m");
        define(Kind.RATE_LIMIT, "each", "rate=1/m per=user");
        user = "ann";
        calls(5, resilience.guard("it", "each"), ok);
        assertThat(attempts).hasSize(1);
        assertThat(state(Kind.RATE_LIMIT, "used")).isEqualTo(1L);
    }

    @Test
    void aCallThatTheGlobalLimitRefusesUsesNothingOfItsUsers() {
        define(Kind.RATE_LIMIT, "rate=1/s");
        define(Kind.RATE_LIMIT, "each", "rate=2/d per=user");
        Guard both = resilience.guard("it", "each");
        user = "ann";
        calls(5, both, ok);
        advance("1s");
        assertThat(call(both, ok).value()).isEqualTo("ok");
    }

    @Test
    void oneUsersFloodDoesNotFillTheQueueThatAllShare() {
        define(Kind.RATE_LIMIT, "rate=10/s max-wait=1s algorithm=leaky-bucket");
        define(Kind.RATE_LIMIT, "each", "rate=1/m per=user");
        Guard both = resilience.guard("it", "each");
        user = "ann";
        calls(20, both, ok);
        user = "bob";
        Pending bobs = call(both, ok);
        advance("100ms");
        assertThat(bobs.value()).isEqualTo("ok");
    }

    @Test
    void anAnonymousUserIsKeyedByAddress() {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1/m per=user");
        for (String ip : List.of("192.0.2.1", "192.0.2.2")) {
            CurrentCall.setRequest(new TestRequest(ip, null, null));
            assertThat(call(guard, ok).value()).isEqualTo("ok");
            assertThat(call(guard, ok).error()).isInstanceOf(RateLimitedException.class);
        }
    }

    @Test
    void aTierHasItsOwnRate() {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1/m per=tenant tiers.Gold=3/m");
        CurrentCall.setRequest(new TestRequest("192.0.2.1", "acme", "gold"));
        calls(5, guard, ok);
        assertThat(attempts).hasSize(3);
        CurrentCall.setRequest(new TestRequest("192.0.2.1", "trial", "unheard-of"));
        calls(5, guard, ok);
        assertThat(attempts).hasSize(4);
    }

    @Test
    void shadowModeCountsAndNeitherRefusesNorDelays() {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1/s max-wait=1s mode=shadow");
        assertThat(calls(5, guard, ok)).extracting(Pending::value).containsOnly("ok");
        assertThat(count(Kind.RATE_LIMIT, "shadowed")).isEqualTo(3);
    }

    @Test
    void aLimitThatIsOffTakesNothing() {
        calls(5, define(Kind.RATE_LIMIT, "rate=1/s mode=off"), ok);
        assertThat(attempts).hasSize(5);
        assertThat(state(Kind.RATE_LIMIT, "used")).isEqualTo(0L);
    }

    @Test
    void aCostIsTakenWholeOrNotAtAll() {
        Guard guard = define(Kind.RATE_LIMIT, "rate=10/m");
        assertThat(call(guard.cost(11), ok).error()).hasMessageContaining("costs more");
        assertThat(call(guard.cost(7), ok).value()).isEqualTo("ok");
        assertThat(call(guard.cost(4), ok).error()).hasMessageContaining("used up");
        assertThat(call(guard.cost(3), ok).value()).isEqualTo("ok");
        assertThat(call(guard.cost(0), ok).value()).isEqualTo("ok");
        assertThat(call(guard.cost(-1), ok, error -> "hidden").error()).hasMessageContaining("cannot be negative");
    }
}
