package dev.resilience.core.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Algorithm;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;

/** A limit and what happens to it. All times are whole milliseconds, so that every store can be exact. */
public record Scenario(Limit limit, List<Step> steps) {
    /** A burst of 0 is left unstated. */
    public record Limit(Algorithm algorithm, int count, long interval, int burst, long maxWait) {
        long period() {
            return count * interval;
        }

        public Map<String, String> settings() {
            Map<String, String> settings = new HashMap<>(Map.of(
                    "algorithm", algorithm.name(), "rate", count + "/" + period() + "ms", "max-wait", maxWait + "ms"));
            if (burst > 0) {
                settings.put("burst", Integer.toString(burst));
            }
            return settings;
        }
    }

    public record Step(long pause, String key, int cost, boolean refunded) {}

    public static Arbitrary<Scenario> of(Algorithm algorithm) {
        boolean leaky = algorithm == Algorithm.LEAKY_BUCKET;
        Arbitrary<Limit> limits = Combinators.combine(
                        Arbitraries.integers().between(1, 12),
                        Arbitraries.of(1L, 7L, 50L, 100L),
                        leaky || algorithm == Algorithm.TOKEN_BUCKET
                                ? Arbitraries.of(0, 0, 1, 4, 20)
                                : Arbitraries.just(0),
                        Arbitraries.of(0L, 0L, 30L, 100L, 2000L).filter(wait -> wait > 0 || !leaky))
                .as((count, interval, burst, wait) -> new Limit(algorithm, count, interval, burst, wait));
        Arbitrary<Step> steps = Combinators.combine(
                        Arbitraries.of(0L, 0L, 0L, 0L, 0L, 1L, 6L, 7L, 25L, 50L, 99L, 600L),
                        Arbitraries.of("a", "b").injectNull(0.2),
                        Arbitraries.of(1, 1, 1, 1, 2, 3, 5, 13),
                        Arbitraries.of(false, false, false, true))
                .as(Step::new);
        return Combinators.combine(
                        limits, steps.list().ofMaxSize(150).withSizeDistribution(RandomDistribution.uniform()))
                .as(Scenario::new);
    }

    /** Fails at the first answer that differs from the naive model's. */
    public void check(Subject subject) {
        Subject model = new NaiveLimiter(limit);
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            model.advance(step.pause);
            subject.advance(step.pause);
            long expected = model.ask(step.key, step.cost);
            assertThat(subject.ask(step.key, step.cost))
                    .as("step %d, %s", i, step)
                    .isEqualTo(expected);
            if (step.refunded && expected != Subject.REFUSED) {
                model.refund();
                subject.refund();
            }
        }
    }
}
