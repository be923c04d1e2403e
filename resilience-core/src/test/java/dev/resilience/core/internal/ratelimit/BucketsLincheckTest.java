package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Fixture;
import dev.resilience.core.Kind;
import dev.resilience.core.Races;
import dev.resilience.core.internal.keys.KeySummary.Step;
import dev.resilience.core.internal.keys.KeyTable;
import dev.resilience.core.spi.GuardKind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BucketsLincheckTest extends Fixture {
    private RateParameters rule(String settings) {
        define(Kind.RATE_LIMIT, settings);
        RateLimitSettings bound = (RateLimitSettings)
                engine.get(GuardKind.of(Kind.RATE_LIMIT), "it").settings();
        return new RateParameters(bound, bound.rate(), clock, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void racingTakesAndRefundsLoseAndInventNoPermit(String algorithm) {
        RateParameters rule = rule("rate=2/s algorithm=" + algorithm);
        Races.explore(() -> {
            Bucket bucket = Bucket.create(rule, true, 0);
            AtomicInteger kept = new AtomicInteger();
            Runnable take = () -> kept.addAndGet(bucket.take(rule, 1, 0) >= 0 ? 1 : 0);
            Races.together(
                    () -> {
                        take.run();
                        take.run();
                    },
                    () -> {
                        if (bucket.take(rule, 1, 0) >= 0) {
                            bucket.refund(rule, 1, 0);
                        }
                        take.run();
                    });
            Races.expect(kept.get(), 2);
            Races.expect((long) bucket.used(rule), 2);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void aPermitThatIsTakenAsItsBucketRetiresIsInTheSummary(String algorithm) {
        RateParameters rule = rule("rate=1/s algorithm=" + algorithm);
        Races.explore(() -> {
            Bucket bucket = Bucket.create(rule, true, 0);
            List<Step> summary = new ArrayList<>();
            AtomicInteger taken = new AtomicInteger();
            Races.together(
                    () -> taken.addAndGet(bucket.take(rule, 1, 0) >= 0 ? 1 : 0),
                    () -> bucket.retire(rule, summary::add));
            Races.expect((long) Bucket.restore(rule, summary).used(rule), taken.get());
        });
    }

    @Test
    void aRetiredKeyThatTwoThreadsRemoveMakesRoomForOneKey() {
        Races.explore(() -> {
            KeyTable<String> table =
                    new KeyTable<>(1, key -> key, value -> value.equals("idle") ? 0 : 1, (key, value) -> {});
            String idle = table.get("idle");
            Races.together(() -> table.remove("idle", idle), () -> table.get("new"));
            table.get("another");
            Races.expect(table.size(), 1);
            Races.expect(table.peek("idle") != null ? 1 : 0, 0);
        });
    }
}
