package dev.resilience.core.internal.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Fixture;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.spi.GuardKind;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RateLimitTest extends Fixture {
    private Limiter limiter;

    private void limit(String settings) {
        define(Kind.RATE_LIMIT, settings);
        limiter = resilience.limiter("it");
    }

    private long passed(int calls) {
        return passed(calls, null);
    }

    private long passed(int calls, Object key) {
        return IntStream.range(0, calls).filter(i -> limiter.tryAcquire(key, 1)).count();
    }

    /** Asks every millisecond. */
    private long passedIn(int millis) {
        long passed = 0;
        for (int i = 0; i < millis; i++) {
            passed += passed(2);
            clock.advance(Duration.ofMillis(1));
        }
        return passed;
    }

    @ParameterizedTest
    @CsvSource({"fixed-window, 200", "sliding-window, 100"})
    void onlyTheFixedWindowPassesTwiceItsCountAcrossABoundary(String algorithm, long expected) {
        limit("rate=100/s algorithm=" + algorithm);
        advance("900ms");
        long before = passed(100);
        advance("100ms");
        assertThat(before + passed(100)).isEqualTo(expected);
    }

    @Test
    void aSlidingWindowHoldsExactlyItsLastPeriod() {
        limit("rate=100/s algorithm=sliding-window");
        for (int[] burst : new int[][] {{20, 400}, {30, 200}, {30, 400}, {40, 400}, {10, 100}}) {
            assertThat(passed(burst[0])).isEqualTo(burst[0]);
            advance(burst[1] + "ms");
        }
        assertThat(state(Kind.RATE_LIMIT, "used")).isEqualTo(80L);
    }

    @Test
    void aFullTokenBucketPassesItsBurst() {
        limit("rate=10/s burst=100");
        advance("1h");
        assertThat(passed(200)).isEqualTo(100);
    }

    @ParameterizedTest
    @ValueSource(ints = {150, 30})
    void noFractionOfATokenIsLostInAnHour(int every) {
        limit("rate=10/s");
        passed(10);
        long passed = 0;
        for (int i = 0; i < 3_600_000 / every; i++) {
            clock.advance(Duration.ofMillis(every));
            passed += passed(3);
        }
        assertThat(passed).isEqualTo(36_000);
    }

    @Test
    void aColdBucketRisesFromAThirdOfItsRateAndCoolsWhenIdle() {
        limit("rate=300/s burst=5 warm-up=20s");
        assertThat(passedIn(1000)).isBetween(100L, 110L);
        passedIn(19_000);
        assertThat(passedIn(1000)).isBetween(299L, 301L);
        resilience.change("rate-limits.it.rate", "600/s");
        assertThat(passedIn(1000)).isBetween(598L, 602L);
        advance("21s");
        assertThat(passedIn(1000)).isBetween(200L, 215L);
    }

    @Test
    void aMillionNewKeysNeitherRefillAnExhaustedOneNorGoUnlimited() {
        limit("rate=5/d per=#key max-keys=1000");
        assertThat(passed(6, "spent")).isEqualTo(5);
        IntStream.range(0, 1_000_000).forEach(key -> limiter.tryAcquire(key, 1));
        assertThat(state(Kind.RATE_LIMIT, "keys")).isEqualTo(1000);
        assertThat(passed(1, "spent")).isZero();
        assertThat(passed(100, "new")).isEqualTo(5);
    }

    @Test
    void aDailySlidingWindowStaysWithinItsKeyBoundAndLimitsTheRest() {
        limit("rate=1000/d algorithm=sliding-window per=#key");
        IntStream.range(0, 101_000).forEach(key -> limiter.tryAcquire(key, 1));
        assertThat(state(Kind.RATE_LIMIT, "keys")).isEqualTo(100_000);
        assertThat(passed(2000, 0)).isEqualTo(999);
        assertThat(passed(2000, "late")).isEqualTo(1000);
    }

    @Test
    void aKeysSlidingLogHasAtMost98Entries() {
        limit("rate=1000/d algorithm=sliding-window");
        RateLimitSettings settings = (RateLimitSettings)
                engine.get(GuardKind.of(Kind.RATE_LIMIT), "it").settings();
        RateParameters rule = new RateParameters(settings, settings.rate(), clock, 0);
        SlidingWindow log = new SlidingWindow(rule, true, List.of());
        for (int i = 0; i < 5000; i++) {
            log.take(rule, 1, 0);
            clock.advance(Duration.ofSeconds(i % 1000 < 64 ? 1 : 93));
        }
        assertThat(log)
                .extracting("times")
                .satisfies(times -> assertThat((long[]) times).hasSizeBetween(65, 98));
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void aKeyThatHasRefilledMakesRoomForANewOne(String algorithm) {
        limit("rate=1/s per=#key max-keys=1 algorithm=" + algorithm);
        passed(1, "old");
        advance("1s");
        assertThat(passed(2, "Aa")).isEqualTo(1);
        // These two have one hash code, which must not make them one key.
        assertThat(passed(2, "BB")).isEqualTo(1);
    }

    @Test
    void keysAreToldApartByValueHoweverLong() {
        limit("rate=1/d per=#key");
        String padding = "x".repeat(10_000);
        assertThat(passed(2, padding + 1) + passed(2, padding + 2)).isEqualTo(2);
        assertThat(passed(1, new Object()) + passed(1, new Object()) + passed(1, null))
                .isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void whatWasUsedCarriesOverToANewRateAndAlgorithm(String algorithm) {
        limit("rate=10/m per=#key max-keys=1");
        List<String> keys = Arrays.asList(null, "own", "overflowed");
        keys.forEach(key -> passed(8, key));
        resilience.change("rate-limits.it.algorithm", algorithm);
        resilience.change("rate-limits.it.rate", "20/m");
        assertThat(keys).extracting(key -> passed(100, key)).containsExactly(12L, 12L, 12L);
        resilience.reset("rate-limits.it.rate");
        assertThat(keys).extracting(key -> passed(100, key)).containsOnly(0L);
    }
}
