package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.Instance.admitted;
import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class OutageTest {
    @Test
    void afterAKillEachLimitFollowsItsSettingAndSharingResumesByItself(CapturedOutput log) {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting());
                Instance two = new Instance(redis.setting())) {
            Limiter local = one.limit("local", "rate=10/d");
            Limiter window = one.limit("window", "rate=10/d algorithm=sliding-window");
            Limiter allow = one.limit("allow", "rate=10/d on-outage=allow");
            Limiter deny = one.limit("deny", "rate=10/d on-outage=deny");
            Limiter other = two.limit("local", "rate=10/d");
            one.awaitSharing(2);
            assertThat(admitted(3, "begun", local)).isEqualTo(3);
            assertThat(admitted(10, "spent", other)).isEqualTo(10);
            assertThat(admitted(1, "spent", local)).isZero();

            redis.kill();
            assertThat(admitted(50, "fresh", local)).isEqualTo(5);
            assertThat(admitted(50, "fresh", window)).isEqualTo(5);
            assertThat(admitted(50, "begun", local)).isEqualTo(2);
            assertThat(admitted(50, "spent", local)).isZero();
            assertThat(local.tryAcquire("large", 8)).isTrue();
            assertThat(admitted(50, "fresh", allow)).isEqualTo(50);
            assertThat(admitted(50, "fresh", deny)).isZero();
            var health = one.context
                    .getBean("resilienceHealthIndicator", HealthIndicator.class)
                    .health();
            assertThat(health.getStatus()).isEqualTo(Status.UP);
            assertThat(health.getDetails().get("redis")).asString().startsWith("outage");
            assertThat(one.meters.get("resilience.redis.up").gauge().value()).isZero();
            eventually(() -> log.toString().split("Redis cannot be used", -1).length == 3);

            redis.start();
            one.awaitSharing(2);
            two.awaitSharing(2);
            assertThat(redis.decisions()).as("replayed").isZero();
            assertThat(admitted(50, "after", local, other)).isEqualTo(10);
            assertThat(one.meters.get("resilience.redis.up").gauge().value()).isOne();
            assertThat(log.toString().split("Redis cannot be used", -1))
                    .as("one line for each instance")
                    .hasSize(3);
        }
    }

    @Test
    void aHangCostsOneCallItsBudgetAndLaterCallsNothing() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting(), "resilience.redis.budget=50ms")) {
            Limiter limiter = one.limit("it", "rate=1000/d");
            one.awaitSharing(1);
            redis.pause();
            assertThat(one.resilience().guard("it").call(() -> "served")).isEqualTo("served");
            assertThat(one.session().outage()).isEqualTo("no answer within 50 ms");
            for (int i = 0; i < 100; i++) {
                assertThat(one.resilience().guard("it").callAsync(() -> CompletableFuture.completedFuture(1)))
                        .isCompleted();
            }
            redis.resume();
            one.awaitSharing(1);
            assertThat(redis.decisions()).isLessThanOrEqualTo(1);
            eventually(
                    () -> limiter.tryAcquire("a", 1) && !redis.keys("*:it::a").isEmpty());
            assertThat(one.context.getBean(LettuceConnectionFactory.class).getTimeout())
                    .isEqualTo(60_000);
        }
    }

    @Test
    void aHangIsNoticedWithinTheBudgetAlsoWhenEveryCallerLeavesSooner() {
        ManualTime clock = new ManualTime();
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting());
                Engine engine = Engine.create(clock, Apps.sharing(one.context.getBean(RedisSupport.class)::limits))) {
            engine.resilience().define(Kind.RATE_LIMIT, "it", Map.of("rate", "10/d", "shared", "true"));
            one.awaitSharing(1);
            redis.pause();
            engine.resilience()
                    .guard("it")
                    .callAsync(() -> CompletableFuture.completedFuture(1))
                    .cancel(false);
            clock.advance(Duration.ofSeconds(9));
            String early = one.session().outage();
            clock.advance(Duration.ofSeconds(1));
            String late = one.session().outage();
            redis.resume();
            assertThat(early).isNull();
            assertThat(late).isEqualTo("no answer within 10000 ms");
        }
    }

    @Test
    void anApplicationStartsWithoutRedisAndJoinsWhenItComes() {
        try (RedisServer redis = new RedisServer()) {
            redis.kill();
            try (Instance one = new Instance(redis.setting())) {
                Limiter limiter = one.limit("it", "rate=3/d");
                assertThat(admitted(9, "a", limiter)).isEqualTo(3);
                redis.start();
                one.awaitSharing(1);
                assertThat(admitted(9, "b", limiter)).isEqualTo(3);
                assertThat(redis.keys("*:limit:*")).containsExactly("shop:resilience:v1:limit:it::b");
            }
        }
    }

    @Test
    void anInstanceThatStopsSignsOffAndOneThatRestartsSignsOn() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting())) {
            one.awaitSharing(1);
            one.context.stop();
            assertThat(redis.cli("zcard", "shop:resilience:v1:instances")).isEqualTo("0");
            one.context.start();
            one.awaitSharing(1);
            assertThat(redis.cli("zcard", "shop:resilience:v1:instances")).isEqualTo("1");
        }
    }
}
