package dev.resilience.core.internal.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Fixture;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Limits with many more keys than {@code max-keys}. */
@ParameterizedClass
@ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
class KeyOverflowTest extends Fixture {
    @Parameter
    String algorithm;

    private Limiter limit(String name, String settings) {
        define(Kind.RATE_LIMIT, name, "per=#key algorithm=" + algorithm + " " + settings);
        return resilience.limiter(name);
    }

    private static long passed(Limiter limiter, Object key, int calls) {
        return IntStream.range(0, calls).filter(i -> limiter.tryAcquire(key, 1)).count();
    }

    /** Keys that use up the limit, so that no other key is preferred to them. */
    private static void flood(Limiter limiter, String prefix, int cost) {
        for (int key = 0; key < 500; key++) {
            assertThat(limiter.tryAcquire(prefix + key, cost)).isTrue();
        }
    }

    @Test
    void usersWhoCallOnceAreAllServedAndASpentKeyStaysSpent() {
        Limiter limiter = limit("it", "rate=10/d max-keys=100");
        assertThat(passed(limiter, "spent", 11)).isEqualTo(10);
        Random random = new Random(1);
        for (int user = 0; user < 50_000; user++) {
            assertThat(limiter.tryAcquire(random.nextLong(), 1)).isTrue();
            clock.advance(Duration.ofMillis(50));
        }
        assertThat(passed(limiter, "spent", 1)).isZero();
        assertThat(passed(limiter, "newcomer", 11)).isEqualTo(10);
        assertThat(state(Kind.RATE_LIMIT, "keys")).isEqualTo(100);
    }

    @Test
    void anEvictedKeyKeepsWhatItsCallsCostAndGetsItBackOnTime() {
        Limiter limiter = limit("it", "rate=10/d max-keys=4");
        assertThat(limiter.tryAcquire("ann", 7)).isTrue();
        flood(limiter, "first", 10);
        assertThat(limiter.tryAcquire("ann", 4)).isFalse();
        assertThat(limiter.tryAcquire("ann", 3)).isTrue();
        flood(limiter, "second", 10);
        assertThat(limiter.tryAcquire("ann", 1)).isFalse();
        advance("1d");
        assertThat(passed(limiter, "ann", 11)).isEqualTo(10);
    }

    @Test
    void aSteadyUserUnderTheRateIsNeverRefusedHoweverOftenEvicted() {
        Limiter limiter = limit("it", "rate=10/d max-keys=1");
        for (int call = 0; call < 200; call++) {
            assertThat(limiter.tryAcquire("ann", 1)).as("call %d", call).isTrue();
            limiter.tryAcquire(call, 1);
            advance("3h");
        }
    }

    @Test
    void evictedKeysCarryTheirUseThroughChangesOfRateAndAlgorithm() {
        Limiter limiter = limit("it", "rate=10/d max-keys=4");
        flood(limiter, "user", 8);
        resilience.change("rate-limits.it.rate", "30/h");
        resilience.change(
                "rate-limits.it.algorithm", algorithm.equals("token-bucket") ? "sliding-window" : "token-bucket");
        resilience.change("rate-limits.it.max-keys", 2);
        assertThat(IntStream.range(0, 500).mapToLong(key -> passed(limiter, "user" + key, 30)))
                .containsOnly(22L);
        assertThat(passed(limiter, "newcomer", 31)).isEqualTo(30);
    }

    /** Calls come on whole eighths of the period, since a sliding log is merged within those when it is evicted. */
    @Test
    void aTableWithRoomForTwoKeysAnswersAsOneWithRoomForAll() {
        Limiter small = limit("small", "rate=8/8s max-keys=2");
        Limiter large = limit("large", "rate=8/8s");
        Random random = new Random(2);
        advance("1ms");
        for (int call = 0; call < 20_000; call++) {
            int key = random.nextInt(20);
            int cost = 1 + random.nextInt(4);
            assertThat(small.tryAcquire(key, cost)).as("call %d", call).isEqualTo(large.tryAcquire(key, cost));
            clock.advance(Duration.ofSeconds(random.nextInt(15) == 0 ? 1 : 0));
        }
    }

    @Test
    void racingCallsThatEvictEachOtherGetExactlyTheirAllowances() {
        Limiter limiter = limit("it", "rate=50/d max-keys=2");
        assertThat(IntStream.range(0, 20_000).parallel().filter(call -> limiter.tryAcquire(call % 100, 1)))
                .hasSize(100 * 50);
    }
}
