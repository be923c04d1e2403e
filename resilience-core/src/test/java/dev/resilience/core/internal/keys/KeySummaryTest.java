package dev.resilience.core.internal.keys;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.internal.keys.KeySummary.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeySummaryTest {
    /** Room for 1,024 steps. */
    private final KeySummary summary = new KeySummary(4, 1);

    private static int use(List<Step> steps) {
        return steps.stream().mapToInt(Step::count).max().orElse(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10, 100_000})
    void neverUnderestimatesHoweverFullItIsNorAfterAHandOver(int largestCount) {
        Random random = new Random(largestCount);
        List<Map.Entry<String, Step>> added = new ArrayList<>();
        for (int now = 0; now < 10_000; now++) {
            Step step = new Step(now + 1 + random.nextInt(20_000), 1 + random.nextInt(largestCount));
            added.add(Map.entry("key" + random.nextInt(5000), step));
            summary.add(added.get(now).getKey(), step, now);
        }
        KeySummary successor = summary.successor();
        successor.addAll(summary, step -> step, 10_000);
        for (Map.Entry<String, Step> each : added) {
            long last = each.getValue().until() - 1;
            for (KeySummary asked : last < 10_000 ? List.<KeySummary>of() : List.of(summary, successor)) {
                assertThat(use(asked.estimate(each.getKey(), last)))
                        .isGreaterThanOrEqualTo(each.getValue().count());
            }
        }
    }

    @Test
    void staysBoundedAndSafeWhenNoStepCoversAnother() {
        IntStream.rangeClosed(1, 5000).forEach(key -> summary.add("key" + key, new Step(10_000 - key, key), 0));
        for (int key = 1; key <= 5000; key++) {
            List<Step> steps = summary.estimate("key" + key, 10_000 - key - 1);
            assertThat(steps).hasSizeLessThanOrEqualTo(256);
            assertThat(use(steps)).isGreaterThanOrEqualTo(key);
        }
    }

    @Test
    void chargesNoOtherKeyUntilItIsFull() {
        IntStream.range(0, 800).forEach(key -> summary.add("key" + key, new Step(100, 1), 0));
        assertThat(IntStream.range(0, 1000))
                .allMatch(key -> summary.estimate("new" + key, 0).isEmpty());
    }

    @Test
    void onceFullItChargesNewcomersTheSmallestUseAndOnlyWhileThatLasts() {
        IntStream.range(0, 100).forEach(key -> summary.add("heavy" + key, new Step(200, 10), 0));
        IntStream.range(0, 5000).forEach(key -> summary.add("light" + key, new Step(100, 1), 0));
        assertThat(use(summary.estimate("new", 0))).isEqualTo(1);
        assertThat(summary.ownSteps("new", 0)).isEmpty();
        assertThat(summary.estimate("new", 100)).isEmpty();
        assertThat(use(summary.estimate("heavy0", 100))).isEqualTo(10);
    }

    @Test
    void stepsThatHaveEndedTakeNoRoom() {
        for (int now = 0; now < 50_000; now++) {
            assertThat(summary.estimate("key" + now, now)).isEmpty();
            summary.add("key" + now, new Step(now + 500, 1), now);
        }
    }
}
