package dev.resilience.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.core.Algorithm;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.internal.engine.LambdaGuard;
import dev.resilience.core.internal.engine.LambdaSite;
import dev.resilience.core.internal.ratelimit.RateLimitGuard;
import dev.resilience.core.model.Scenario;
import dev.resilience.core.model.Subject;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.SharedState.Answer;
import dev.resilience.core.spi.SharedState.Ask;
import dev.resilience.core.spi.SharedState.Limit;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeTry;

/** The real script in a real Redis, with only its clock and expiry replaced. */
class RedisModelTest {
    private static final String CLOCK = """
            local real = redis
            real.call('TIME') -- The server's statistics count decisions by it.
            local millis = tonumber(real.call('GET', 'clock'))
            if millis > (tonumber(real.call('HGET', KEYS[1], 'expires')) or millis) then real.call('DEL', KEYS[1]) end
            local redis = {call = function(command, ...)
              if command == 'TIME' then return {math.floor(millis / 1000), millis % 1000 * 1000} end
              if command == 'PEXPIRE' then return real.call('HSET', KEYS[1], 'expires', millis + select(2, ...)) end
              return real.call(command, ...)
            end}
            """;
    private static final LuaScript LIMIT =
            new LuaScript(CLOCK + LuaScript.named("limit").text());
    private static final LuaScript SET_CLOCK = new LuaScript("redis.call('SET', KEYS[1], ARGV[1]) return {}");

    /** A time in 2027 at which a window of each period here begins. */
    private static final long START = 27_720L * 700 * 1000 * 93;

    private static RedisServer redis;
    private static Instance instance;
    private static int limits;

    @BeforeTry
    void start() {
        if (redis == null) {
            redis = new RedisServer();
            instance = new Instance(redis.setting());
            instance.awaitSharing(1);
        }
    }

    @AfterContainer
    static void stop() {
        if (redis != null) {
            instance.close();
            redis.close();
        }
    }

    @Provide
    Arbitrary<Scenario> scenarios() {
        return Arbitraries.of(
                        Algorithm.TOKEN_BUCKET,
                        Algorithm.LEAKY_BUCKET,
                        Algorithm.FIXED_WINDOW,
                        Algorithm.SLIDING_WINDOW)
                .flatMap(Scenario::of);
    }

    @Property(seed = "20240611", tries = 240, shrinking = ShrinkingMode.OFF)
    void redisAnswersAsTheModelAndLocalStateDo(@ForAll("scenarios") Scenario scenario) {
        scenario.check(new Pair(scenario.limit().settings()));
    }

    @Example
    void whatIsOutCarriesOverFromAnyAlgorithmToAnyOther() {
        String[] algorithms = {"token-bucket", "leaky-bucket", "fixed-window", "sliding-window"};
        for (String from : algorithms) {
            for (String to : algorithms) {
                Pair pair = new Pair(Map.of("algorithm", from, "rate", "10/10s", "max-wait", "1ms"));
                assertThat(pair.ask("a", 6)).isZero();
                pair.change("rate", "8/2s");
                pair.change("algorithm", to);
                for (int i = 0; i < 25; i++, pair.advance(100)) {
                    pair.ask("a", 1 + i % 3);
                }
            }
        }
    }

    @Example
    void aFloodAsksRedisOnceForEachPermitThatFallsDue() {
        Pair pair = new Pair(Map.of("rate", "10/s"));
        assertThat(pair.ask("a", 10)).isZero();
        long before = redis.decisions();
        for (int i = 0; i <= 2000; i++, pair.advance(1)) {
            pair.ask("a", 1);
        }
        assertThat(redis.decisions() - before).isEqualTo(1 + 20);
    }

    @Example
    void aColdBucketWarmsUpAsALocalOneDoes() {
        Pair pair = new Pair(Map.of("rate", "10/s", "warm-up", "3s"));
        for (int i = 0; i < 200; i++, pair.advance(25)) {
            pair.ask("a", 1);
        }
    }

    @Example
    void aClockThatIsSetBackAnHourChangesNothing() {
        for (String algorithm : new String[] {"token-bucket", "fixed-window", "sliding-window"}) {
            Pair pair = new Pair(Map.of("algorithm", algorithm, "rate", "2/s"));
            assertThat(pair.ask("a", 2)).isZero();
            pair.redisTime -= 3_600_000;
            pair.advance(0);
            assertThat(pair.ask("a", 1)).isEqualTo(Subject.REFUSED);
            pair.advance(1000);
            assertThat(pair.ask("a", 2)).isZero();
        }
    }

    @Example
    void aLongSlidingLogStaysSmallAndNeverExceedsItsCount() {
        Pair pair = new Pair(Map.of("algorithm", "sliding-window", "rate", "500/500ms"));
        Random random = new Random(1);
        long[] gone = new long[2000];
        long inWindow = 0;
        long total = 0;
        for (int now = 0; now < gone.length; now++, pair.advance(1)) {
            int cost = 1 + random.nextInt(3);
            gone[now] = pair.shared.ask("a", cost) == 0 ? cost : 0;
            total += gone[now];
            inWindow += gone[now] - (now >= 500 ? gone[now - 500] : 0);
            assertThat(inWindow).isLessThanOrEqualTo(500);
        }
        assertThat(total).isGreaterThan(1800);
        assertThat(Long.parseLong(redis.cli("hlen", "shop:resilience:v1:limit:l" + limits + "::a")))
                .isBetween(30L, 98L + 9);
    }

    @Example
    void mergedCallsAndRefundsGetTheAnswersAndLeaveTheStateOfLoneOnes() {
        RedisLimits store = new RedisLimits(instance.session(), LIMIT);
        Random random = new Random(17);
        long millis = START;
        for (Algorithm algorithm : EnumSet.complementOf(EnumSet.of(Algorithm.DEFAULT))) {
            String name = "l" + ++limits;
            long leastWait = algorithm == Algorithm.LEAKY_BUCKET ? 1_000_000_000 : 0; // With less, it does not merge.
            Deque<Map.Entry<Ask, Answer>> refundable = new ArrayDeque<>();
            for (int round = 0; round < 20; round++) {
                millis += random.nextInt(2400);
                setClock(millis);
                int count = round < 15 ? 100 : 40;
                long interval = 2_000_000_000 / count;
                Limit limit = new Limit(name, "", algorithm, count, 2_000_000_000, interval, count, false);
                refundable.removeIf(grant -> !grant.getKey().limit().equals(limit));
                List<Map.Entry<Ask, Answer>> lone = new ArrayList<>();
                List<CompletableFuture<Answer>> merged = new ArrayList<>();
                List<Runnable> again = new ArrayList<>();
                for (int kind : random.ints(60, 0, 6).toArray()) {
                    if (random.nextInt(8) == 0 && !refundable.isEmpty()) {
                        Map.Entry<Ask, Answer> grant = refundable.pop();
                        store.refund(grant.getKey(), grant.getValue());
                        setClock(millis); // It waits for the refund.
                        again.add(() -> store.refund(onKey("merged", grant.getKey()), grant.getValue()));
                    }
                    int cost = 1 + kind / 2;
                    Ask ask = new Ask(limit, "lone", cost, cost * interval, leastWait + kind % 2 * 1_400_000_000L);
                    lone.add(Map.entry(ask, store.take(ask).join()));
                    again.add(() -> merged.add(store.take(onKey("merged", ask))));
                }
                long before = redis.decisions();
                redis.pause();
                again.forEach(Runnable::run);
                redis.resume();
                assertThat(merged.stream().map(CompletableFuture::join))
                        .containsExactlyElementsOf(
                                lone.stream().map(Map.Entry::getValue).toList());
                assertThat(redis.decisions() - before).isLessThan(10);
                lone.stream().filter(call -> call.getValue().delay() >= 0).forEach(refundable::push);
            }
            String key = "shop:resilience:v1:limit:" + name + "::";
            assertThat(redis.cli("hgetall", key + "merged"))
                    .contains("due")
                    .isEqualTo(redis.cli("hgetall", key + "lone"));
        }
    }

    private static void setClock(long millis) {
        instance.session().run(SET_CLOCK, 1, "clock", Long.toString(millis)).join();
    }

    private static Ask onKey(String key, Ask ask) {
        return new Ask(ask.limit(), key, ask.cost(), ask.charge(), ask.maxWait());
    }

    /** Asks a local and a shared limit alike. They must agree, on retry times too. */
    private static final class Pair implements Subject {
        private final ManualTime clock = new ManualTime();
        private final Side local;
        private final Side shared;
        private long redisTime = START;

        Pair(Map<String, String> settings) {
            limits++;
            local = new Side(clock, settings, false);
            shared = new Side(clock, settings, true);
            advance(0);
        }

        void change(String setting, String value) {
            local.engine.resilience().change("rate-limits.l" + limits + "." + setting, value);
            shared.engine.resilience().change("rate-limits.l" + limits + "." + setting, value);
        }

        @Override
        public void advance(long millis) {
            clock.advance(Duration.ofMillis(millis));
            redisTime += millis;
            setClock(redisTime);
        }

        @Override
        public long ask(String key, int cost) {
            long nanos = shared.ask(key, cost);
            long expected = local.ask(key, cost);
            assertThat(instance.session().outage()).isNull();
            if (expected < 0 && shared.remembered) {
                assertThat(nanos).isBetween(expected, -1L); // It may stem from a cheaper call.
            } else {
                assertThat(nanos).isEqualTo(expected);
            }
            return nanos < 0 ? REFUSED : nanos / 1_000_000;
        }

        @Override
        public void refund() {
            local.refund.run();
            shared.refund.run();
        }
    }

    private static final class Side {
        private final Engine engine;
        private final Policy policy;
        private Runnable refund;
        private boolean remembered;

        Side(ManualTime clock, Map<String, String> settings, boolean shared) {
            engine = Engine.create(clock, Apps.sharing(() -> new RedisLimits(instance.session(), LIMIT)));
            Map<String, String> all = new HashMap<>(settings);
            all.putAll(Map.of("per", "#key", "shared", "" + shared));
            RateLimitGuard limit = (RateLimitGuard) define(all);
            policy = limit.bind(new LambdaSite(Host.NONE)).policies().get(0).policy();
        }

        private Object define(Map<String, String> settings) {
            engine.resilience().define(Kind.RATE_LIMIT, "l" + limits, settings);
            return engine.get(GuardKind.of(Kind.RATE_LIMIT), "l" + limits);
        }

        /** The wait in nanoseconds, or minus the time to retry. */
        long ask(String key, int cost) {
            Call call = ((LambdaGuard)
                            engine.resilience().guard("l" + limits).key(key).cost(cost))
                    .newCall(null, null);
            Decision decision = policy.acquire(call);
            remembered = true;
            if (decision instanceof Decision.Wait wait && wait.nanos() == TimeUnit.SECONDS.toNanos(10)) {
                wait.signal().join();
                decision = wait.resume().get();
                remembered = false;
            }
            if (decision instanceof Decision.Wait wait) {
                refund = () -> assertThat(wait.giveUp().get()).isInstanceOf(Decision.Refusal.class);
                return wait.nanos();
            }
            if (decision instanceof Permit permit) {
                call.fail(new RateLimitedException("another", 1));
                refund = () -> permit.release(call);
                return 0;
            }
            return -((Decision.Refusal) decision)
                    .exception()
                    .retryAfter()
                    .map(Duration::toNanos)
                    .orElse(1L);
        }
    }
}
