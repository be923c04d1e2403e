package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.Instance.admitted;
import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shared permits are neither lost to a later refusal nor made up by a flood of keys. */
class SharedPermitsTest {
    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void anOpenBreakerSpendsNoSharedQuota(String algorithm) {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting())) {
            Limiter limiter = one.limit("it", "rate=5/3650d algorithm=" + algorithm);
            one.resilience().define(Kind.CIRCUIT_BREAKER, "it", Map.of("mode", "open"));
            one.awaitSharing(1);
            assertThat(admitted(1, "ann", limiter)).isOne();
            Guard guard = one.resilience().guard("it").key("ann").cost(2);
            for (int i = 0; i < 20; i++) {
                assertThatThrownBy(() -> guard.call(() -> "ran")).isInstanceOf(CircuitOpenException.class);
            }
            assertThat(admitted(10, "ann", limiter)).isEqualTo(4);
        }
    }

    @Test
    void aGrantThatComesAfterTheCallsDeadlineIsGivenBack() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting())) {
            Limiter limiter = one.limit("it", "rate=5/d");
            one.resilience().define(Kind.TIMEOUT, "page", Map.of("duration", "500ms"));
            one.awaitSharing(1);
            assertThat(admitted(1, "ann", limiter)).isOne();
            long before = redis.decisions();
            Guard limited = one.resilience().guard("it").key("ann");
            AtomicBoolean ran = new AtomicBoolean();
            redis.pause();
            assertThatThrownBy(() -> one.resilience().guard("page").call(() -> limited.call(() -> ran.getAndSet(true))))
                    .isInstanceOf(DeadlineExceededException.class);
            redis.resume();
            assertThat(ran).isFalse();
            eventually(() -> redis.decisions() == before + 2);
            assertThat(admitted(10, "ann", limiter)).isEqualTo(4);
        }
    }

    @Test
    void inAnOutageSpentKeysStaySpentAndNewcomersAreServedWhateverMaxKeysIs() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting());
                Instance two = new Instance(redis.setting())) {
            Limiter here = one.limit("it", "rate=2/d max-keys=2");
            Limiter there = two.limit("it", "rate=2/d max-keys=2");
            one.awaitSharing(2);
            two.awaitSharing(2);
            for (int key = 0; key < 50; key++) {
                assertThat(admitted(1, "begun" + key, here)).isOne();
                assertThat(admitted(2, "spent" + key, there)).isEqualTo(2);
                assertThat(admitted(1, "spent" + key, here)).isZero();
            }
            redis.kill();
            for (int key = 0; key < 5000; key++) {
                assertThat(admitted(2, "new" + key, here)).isOne();
            }
            for (int key = 0; key < 50; key++) {
                assertThat(admitted(1, "begun" + key, here) + admitted(1, "spent" + key, here))
                        .isZero();
            }
        }
    }
}
