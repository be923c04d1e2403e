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
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.reactor.ReactorGuard;
import dev.resilience.testing.FaultyRelay;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Calls that share a script are limited as exactly as lone ones. Pausing Redis makes them meet. */
class MergedCallsTest extends TwoInstances {

    /** Starts that many calls, each of which ends with 1 if it was admitted, and otherwise with 0. */
    static List<CompletableFuture<Integer>> start(Guard guard, int calls) {
        return IntStream.range(0, calls)
                .mapToObj(i -> guard.callAsync(
                        () -> CompletableFuture.completedFuture(1), refusal -> CompletableFuture.completedFuture(0)))
                .toList();
    }

    static int sum(List<CompletableFuture<Integer>> results) {
        return results.stream().mapToInt(CompletableFuture::join).sum();
    }

    @Test
    void aBurstTakesFewScriptsAndItsFirstCallsGetThePermits() {
        one.limit("burst", "rate=200/d");
        long before = redis.decisions();
        redis.pause();
        List<CompletableFuture<Integer>> calls =
                start(one.resilience().guard("burst").key("a"), 300);
        redis.resume();
        assertThat(sum(calls.subList(0, 200))).isEqualTo(200);
        assertThat(sum(calls.subList(200, 300))).isZero();
        assertThat(redis.decisions() - before).isBetween(4L, 8L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void racingCallersOfEveryKindAndCostSpendExactlyTheLimit(String algorithm) {
        String settings = "rate=2000/3650d algorithm=" + algorithm;
        List<Limiter> limiters = List.of(one.limit(algorithm, settings), two.limit(algorithm, settings));
        List<CompletableFuture<Integer>> callers = IntStream.range(0, 32)
                .mapToObj(thread -> CompletableFuture.supplyAsync(
                        () -> IntStream.range(0, 100)
                                .map(i -> spend(thread % 2 == 0 ? one : two, algorithm, thread / 2 % 4, 1 + i % 5))
                                .sum(),
                        task -> new Thread(task).start()))
                .toList();
        assertThat(sum(callers) + admitted(10, "a", limiters.get(0))).isEqualTo(2000);
    }

    private static int spend(Instance instance, String limit, int kind, int cost) {
        Guard guard = instance.resilience().guard(limit).key("a").cost(cost);
        return switch (kind) {
            case 0 -> guard.call(() -> cost, refusal -> 0);
            case 1 -> cost * sum(start(guard, 1));
            case 2 ->
                ReactorGuard.mono(guard, () -> Mono.just(cost))
                        .onErrorReturn(RateLimitedException.class, 0)
                        .block();
            default -> instance.resilience().limiter(limit).tryAcquire("a", cost) ? cost : 0;
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void callsThatLeaveABatchGiveBackTheirOwnPermitsAndNoOthers(String algorithm) {
        String name = "left-" + algorithm;
        one.limit(name, "rate=100/3650d algorithm=" + algorithm);
        Limiter elsewhere = two.limit(name, "rate=100/3650d algorithm=" + algorithm);
        one.resilience().define(Kind.TIMEOUT, "page-" + name, Map.of("duration", "100ms"));
        Guard page = one.resilience().guard("page-" + name);
        Guard guard = one.resilience().guard(name).key("a");
        redis.pause();
        List<CompletableFuture<Integer>> kept;
        try {
            kept = start(guard.cost(2), 5);
            start(guard.cost(3), 5).forEach(call -> call.cancel(false));
            Disposable subscription =
                    ReactorGuard.mono(guard.cost(7), () -> Mono.just(1)).subscribe();
            subscription.dispose();
            assertThatThrownBy(() -> page.call(() -> guard.cost(11).call(() -> 1)))
                    .isInstanceOf(DeadlineExceededException.class);
        } finally {
            redis.resume();
        }
        assertThat(sum(kept)).isEqualTo(5);
        // By the first's answer the refunds are on their way, and the second follows them.
        assertThat(sum(start(guard, 1)) + sum(start(guard, 1))).isEqualTo(2);
        assertThat(admitted(100, "a", elsewhere)).isEqualTo(100 - 5 * 2 - 2);
    }

    @Test
    void aCallersRefundPrecedesItsNextCallWhileOthersShareTheKey() {
        int threads = 8;
        one.limit("returned", "rate=" + threads + "/3650d");
        one.resilience().define(Kind.CIRCUIT_BREAKER, "returned", Map.of("mode", "open"));
        Guard guard = one.resilience().guard("returned").key("a");
        List<CompletableFuture<Integer>> refusedByTheLimit = IntStream.range(0, threads)
                .mapToObj(thread -> CompletableFuture.supplyAsync(
                        () -> IntStream.range(0, 300)
                                .map(i ->
                                        guard.call(() -> 1, refusal -> refusal instanceof CircuitOpenException ? 0 : 1))
                                .sum(),
                        task -> new Thread(task).start()))
                .toList();
        assertThat(sum(refusedByTheLimit)).isZero();
    }

    @Test
    void evenlySpacedCallsAreNotMergedIntoABurstThatTheirLimitRefuses() throws Exception {
        try (RedisServer distant = new RedisServer();
                FaultyRelay relay = new FaultyRelay(distant.port);
                Instance alone = new Instance(
                        "spring.data.redis.url=redis://127.0.0.1:" + relay.port(), "resilience.redis.budget=20m")) {
            alone.limit("first", "rate=1/d").tryAcquire("a", 1); // Redis learns the script.
            alone.limit("token", "rate=1000/s burst=1");
            alone.limit("leaky", "rate=1000/s algorithm=leaky-bucket max-wait=1ms");
            alone.limit("window", "rate=1/1ms algorithm=sliding-window");
            CompletableFuture<Boolean> repliesPass = new CompletableFuture<>();
            relay.dropReplies(packet -> !repliesPass.join());
            List<CompletableFuture<Integer>> calls = new ArrayList<>();
            try {
                for (String limit : List.of("token", "leaky", "window")) {
                    for (int i = 0; i < 4; i++) {
                        calls.addAll(start(alone.resilience().guard(limit).key("a"), 1));
                        eventually(() -> distant.decisions() == 1 + calls.size());
                        Thread.sleep(2);
                    }
                }
            } finally {
                repliesPass.complete(true);
            }
            assertThat(sum(calls)).isEqualTo(12);
        }
    }

    @Test
    void anErrorReplyCountsForEachCallOfItsBatch() {
        one.limit("foreign", "rate=100/d on-outage=deny");
        redis.cli("set", "shop:resilience:v1:limit:foreign::a", "theirs");
        redis.pause();
        List<CompletableFuture<Integer>> calls =
                start(one.resilience().guard("foreign").key("a"), 20);
        redis.resume();
        assertThat(sum(calls)).isZero();
        assertThat(one.session().errors()).isEqualTo(20);
    }

    @Test
    void aBatchThatMeetsAnOutageFollowsItsSettingAndIsNeverReplayed() {
        try (RedisServer dying = new RedisServer();
                Instance alone = new Instance(dying.setting())) {
            Limiter limiter = alone.limit("it", "rate=10/d");
            alone.awaitSharing(1);
            dying.pause();
            List<CompletableFuture<Integer>> calls =
                    start(alone.resilience().guard("it").key("a"), 200);
            dying.kill();
            assertThat(sum(calls)).isEqualTo(10);
            dying.start();
            alone.awaitSharing(1);
            assertThat(dying.decisions()).isZero();
            assertThat(admitted(20, "a", limiter)).isEqualTo(10);
        }
    }

    @Test
    void aReplyAfterTheBudgetAdmitsNobodyAndSpendsNoPermitTwice() {
        try (RedisServer slow = new RedisServer();
                Instance alone = new Instance(slow.setting(), "resilience.redis.budget=500ms")) {
            Limiter limiter = alone.limit("it", "rate=30/d on-outage=deny");
            eventually(() -> limiter.tryAcquire("other", 1));
            slow.pause();
            int inTheHang = sum(start(alone.resilience().guard("it").key("a"), 20));
            slow.resume();
            assertThat(inTheHang).isZero();
            alone.awaitSharing(1);
            assertThat(admitted(40, "a", limiter)).isBetween(30L - 20, 30L);
        }
    }
}
