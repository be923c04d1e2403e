package dev.resilience.core.internal.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Algorithm;
import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.internal.engine.LambdaGuard;
import dev.resilience.core.internal.engine.LambdaSite;
import dev.resilience.core.model.Scenario;
import dev.resilience.core.model.Subject;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class LimiterPropertiesTest {
    private static final String SEED = "20240611";

    @Provide
    Arbitrary<Scenario> tokenBuckets() {
        return Scenario.of(Algorithm.TOKEN_BUCKET);
    }

    @Provide
    Arbitrary<Scenario> leakyBuckets() {
        return Scenario.of(Algorithm.LEAKY_BUCKET);
    }

    @Provide
    Arbitrary<Scenario> fixedWindows() {
        return Scenario.of(Algorithm.FIXED_WINDOW);
    }

    @Provide
    Arbitrary<Scenario> slidingWindows() {
        return Scenario.of(Algorithm.SLIDING_WINDOW);
    }

    @Property(seed = SEED, tries = 200)
    void aTokenBucketAnswersAsItsModelDoes(@ForAll("tokenBuckets") Scenario scenario) {
        scenario.check(new Local(scenario.limit().settings()));
    }

    @Property(seed = SEED, tries = 200)
    void aLeakyBucketAnswersAsItsModelDoes(@ForAll("leakyBuckets") Scenario scenario) {
        scenario.check(new Local(scenario.limit().settings()));
    }

    @Property(seed = SEED, tries = 200)
    void aFixedWindowAnswersAsItsModelDoes(@ForAll("fixedWindows") Scenario scenario) {
        scenario.check(new Local(scenario.limit().settings()));
    }

    @Property(seed = SEED, tries = 200)
    void aSlidingWindowAnswersAsItsModelDoes(@ForAll("slidingWindows") Scenario scenario) {
        scenario.check(new Local(scenario.limit().settings()));
    }

    /** A key's log merges entries from 64 on, and the log with no key from 4,096. */
    @Property(seed = SEED, tries = 16)
    void aLongSlidingLogNeverExceedsItsCountAndComesCloseToIt(
            @ForAll long seed, @ForAll boolean keyed, @ForAll boolean waits) {
        int count = keyed ? 500 : 15_000;
        long period = count;
        Random random = new Random(seed);
        Local limit = new Local(Fixture.settings(
                "algorithm=sliding-window rate=" + count + "/" + period + "ms max-wait=" + (waits ? 50 : 0) + "ms"));
        record Granted(int at, int cost, Runnable refund) {}
        List<Granted> recent = new ArrayList<>();
        long[] gone = new long[4 * count + 51];
        for (int now = 0; now < 4 * count; now++, limit.advance(1)) {
            int cost = 1 + random.nextInt(3);
            long wait = limit.ask(keyed ? "a" : null, cost);
            if (wait != Subject.REFUSED) {
                recent.add(new Granted(now + (int) wait, cost, limit.refund));
                gone[now + (int) wait] += cost;
            }
            if (random.nextInt(10) == 0 && !recent.isEmpty()) {
                Granted undone = recent.remove(Math.max(0, recent.size() - 1 - random.nextInt(20)));
                undone.refund.run();
                gone[undone.at] -= undone.cost;
            }
        }
        long inWindow = 0;
        long most = 0;
        for (int i = 0; i < gone.length; i++) {
            inWindow += gone[i] - (i >= count ? gone[i - count] : 0);
            most = Math.max(most, inWindow);
        }
        assertThat(most).isLessThanOrEqualTo(count);
        assertThat(LongStream.of(gone).sum()).isGreaterThan(4L * count * 9 / 10);
    }

    @Property(seed = SEED, tries = 100)
    void aFullKeyTableNeverLetsACallerExceedTheLimit(@ForAll("slidingWindows") Scenario scenario) {
        Map<String, String> settings = scenario.limit().settings();
        settings.put("max-keys", "1");
        Local limit = new Local(settings);
        long period = scenario.limit().count() * scenario.limit().interval();
        Map<String, List<Long>> permits = new HashMap<>();
        long now = 0;
        for (Scenario.Step step : scenario.steps()) {
            now += step.pause();
            limit.advance(step.pause());
            long wait = limit.ask(step.key(), step.cost());
            if (wait != Subject.REFUSED) {
                permits.computeIfAbsent(step.key(), key -> new ArrayList<>())
                        .addAll(Collections.nCopies(step.cost(), now + wait));
            }
        }
        for (List<Long> times : permits.values()) {
            Collections.sort(times);
            for (int i = scenario.limit().count(); i < times.size(); i++) {
                assertThat(times.get(i) - times.get(i - scenario.limit().count()))
                        .isGreaterThanOrEqualTo(period);
            }
        }
    }

    /** Asks the policy as a driver would, and reads the wait from its decision. */
    private static final class Local implements Subject {
        private final ManualTime clock = new ManualTime();
        private final Policy policy;
        private final Guard guard;
        private Runnable refund;

        Local(Map<String, String> settings) {
            Engine engine = Engine.create(clock, Host.NONE);
            Map<String, String> keyed = new HashMap<>(settings);
            keyed.put("per", "#key");
            engine.resilience().define(Kind.RATE_LIMIT, "it", keyed);
            RateLimitGuard limit = (RateLimitGuard) engine.get(GuardKind.of(Kind.RATE_LIMIT), "it");
            policy = limit.bind(new LambdaSite(Host.NONE)).policies().get(0).policy();
            guard = engine.resilience().guard("it");
        }

        @Override
        public void advance(long millis) {
            clock.advance(Duration.ofMillis(millis));
        }

        @Override
        public long ask(String key, int cost) {
            Call call = ((LambdaGuard) guard.key(key).cost(cost)).newCall(null, null);
            Decision decision = policy.acquire(call);
            if (decision instanceof Decision.Wait wait) {
                refund = () -> assertThat(wait.giveUp().get()).isInstanceOf(Decision.Refusal.class);
                return wait.nanos() / 1_000_000;
            }
            if (decision instanceof Permit permit) {
                call.fail(new RateLimitedException("another", 1));
                refund = () -> permit.release(call);
                return 0;
            }
            return REFUSED;
        }

        @Override
        public void refund() {
            refund.run();
        }
    }
}
