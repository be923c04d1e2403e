package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.Instance.admitted;
import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.core.Guard;
import dev.resilience.core.Limiter;
import dev.resilience.core.RateLimitedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.FilteredClassLoader;

class SharedLimitsTest extends TwoInstances {

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void racingInstancesTogetherAdmitExactlyTheLimit(String algorithm) {
        String settings = "rate=300/3650d algorithm=" + algorithm;
        Limiter[] limiters = {one.limit(algorithm, settings), two.limit(algorithm, settings)};
        List<CompletableFuture<Long>> callers = IntStream.range(0, 8)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> admitted(100, "a", limiters), task -> new Thread(task).start()))
                .toList();
        assertThat(callers.stream().mapToLong(CompletableFuture::join).sum()).isEqualTo(300);
    }

    @Test
    void anOverrideHoldsAcrossInstancesAndKeepsItsKeysUse() {
        Limiter[] limiters = {one.limit("hot", "rate=10/d per=#key"), two.limit("hot", "rate=10/d per=#key")};
        assertThat(admitted(2, "A-1", limiters)).isEqualTo(2);
        List.of(one, two).forEach(each -> each.resilience().change("rate-limits.hot.overrides.A-1", "5/d"));
        assertThat(admitted(20, "A-1", limiters)).isEqualTo(3);
        assertThat(admitted(20, "a1", limiters)).isEqualTo(10);
        List.of(one, two).forEach(each -> each.resilience().reset("rate-limits.hot.overrides.A-1"));
        assertThat(admitted(20, "A-1", limiters)).isEqualTo(5);
    }

    @Test
    void aDecisionIsOneCommandAndAFloodStopsAtTheInstance() {
        Limiter limiter = one.limit("flood", "rate=10/d");
        long before = redis.decisions();
        assertThat(admitted(10, "a", limiter)).isEqualTo(10);
        assertThat(redis.decisions() - before).isEqualTo(10);
        assertThat(admitted(10_000, "a", limiter)).isZero();
        assertThat(redis.decisions() - before).isLessThan(20);
        assertThatThrownBy(() -> one.resilience().guard("flood").key("a").call(() -> 1))
                .isInstanceOfSatisfying(
                        RateLimitedException.class,
                        refusal -> assertThat(refusal.retryAfter().orElseThrow())
                                .isBetween(Duration.ofMinutes(140), Duration.ofMinutes(144)));
    }

    @Test
    void aFloodOnOneLimitDoesNotReachRedisThroughAnother() {
        Limiter roomy = one.limit("roomy", "rate=100/d");
        one.limit("tight", "rate=1/d per=ip");
        Guard both = one.resilience().guard("roomy", "tight").key("a");
        long before = redis.decisions();
        assertThat(IntStream.range(0, 1000).filter(i -> both.call(() -> true, refusal -> false)))
                .hasSize(1);
        assertThat(redis.decisions() - before).isLessThan(20);
        assertThat(admitted(200, "a", roomy)).isEqualTo(99);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void anInstanceWithALowerRateDoesNotRefillOneWithAHigher(String algorithm) {
        Limiter old = one.limit("rolling-" + algorithm, "rate=100/3650d algorithm=" + algorithm);
        Limiter lower = two.limit("rolling-" + algorithm, "rate=10/3650d algorithm=" + algorithm);
        assertThat(admitted(50, "a", old)).isEqualTo(50);
        assertThat(admitted(1, "a", lower)).isZero();
        assertThat(admitted(200, "a", old)).isEqualTo(50);
    }

    @Test
    void anInterruptedCallerIsLimitedLikeAnyOther() {
        Limiter limiter = one.limit("interrupted", "rate=2/d on-outage=allow");
        Thread.currentThread().interrupt();
        long admitted = admitted(50, "a", limiter);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(admitted).isEqualTo(2);
    }

    @Test
    void eachKeyExpiresAndNoneBeforeItHasRefilled() {
        one.limit("fast", "rate=10/s").tryAcquire("a", 1);
        one.limit("slow", "rate=1/d").tryAcquire("a", 1);
        assertThat(Long.parseLong(redis.cli("ttl", "shop:resilience:v1:limit:slow::a")))
                .isBetween(86_300L, 86_402L);
        eventually(() -> redis.keys("*:fast:*").isEmpty());
        assertThat(redis.keys("*"))
                .allMatch(key -> key.startsWith("shop:resilience:v1:"))
                .noneMatch(key -> redis.cli("ttl", key).equals("-1"));
    }

    @Test
    void noTextOfAKeyPassesForAnotherKey() {
        Limiter limiter = one.limit("texts", "rate=1/d");
        String[] keys = {null, "", ":", "%3A", "a b", "a+b", "{a}", "é", "\r\n", "x".repeat(5000)};
        assertThat(Stream.of(keys).filter(key -> limiter.tryAcquire(key, 1))).hasSize(keys.length);
        assertThat(Stream.of(keys).filter(key -> limiter.tryAcquire(key, 1))).isEmpty();
    }

    @Test
    void anotherApplicationHasItsOwnAllowance() {
        try (Instance other = new Instance(redis.setting(), "spring.application.name=billing")) {
            assertThat(admitted(9, "a", one.limit("apart", "rate=2/d"), other.limit("apart", "rate=2/d")))
                    .isEqualTo(4);
        } finally {
            redis.keys("billing:*").forEach(key -> redis.cli("del", key));
        }
    }

    @Test
    void aForeignValueUnderOneKeyIsNoOutageForTheOthers() {
        redis.cli("set", "shop:resilience:v1:limit:foreign::a", "theirs", "ex", "600");
        long interruptions = one.session().interruptions();
        assertThat(admitted(9, "a", one.limit("foreign", "rate=4/d"))).isEqualTo(2);
        assertThat(one.session().interruptions()).isEqualTo(interruptions);
        assertThat(redis.cli("get", "shop:resilience:v1:limit:foreign::a")).isEqualTo("theirs");
    }

    @Test
    void anAsynchronousCallerIsNotHeldAndItsCancelGivesThePermitBack() {
        Limiter limiter = one.limit("async", "rate=2/d");
        Guard guard = one.resilience().guard("async").key("a");
        redis.pause();
        CompletableFuture<Integer> kept = guard.callAsync(() -> CompletableFuture.completedFuture(1));
        CompletableFuture<Integer> cancelled = guard.callAsync(() -> CompletableFuture.completedFuture(2));
        boolean waiting = !kept.isDone() && cancelled.cancel(false);
        redis.resume();
        assertThat(waiting).isTrue();
        assertThat(kept.join()).isEqualTo(1);
        eventually(() -> limiter.tryAcquire("a", 1));
        assertThat(limiter.tryAcquire("a", 1)).isFalse();
    }

    @Test
    void sharingWithoutTheLibraryOrANameSaysWhatToAdd() {
        String limit = "resilience.rate-limits.search.";
        var app = Apps.with().withPropertyValues(limit + "rate=1/s", limit + "shared=true", limit + "standalone=true");
        assertThat(Apps.mistakesOf(app.withClassLoader(new FilteredClassLoader("io.lettuce"))))
                .singleElement()
                .asString()
                .contains("rate-limits.search.shared", "spring-boot-starter-data-redis", "spring.application.name");
        assertThat(Apps.mistakesOf(app.withPropertyValues("spring.application.name=shop")))
                .singleElement()
                .asString()
                .contains("LettuceConnectionFactory");
    }
}
