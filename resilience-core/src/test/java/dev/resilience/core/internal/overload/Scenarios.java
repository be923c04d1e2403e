package dev.resilience.core.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.internal.overload.Shop.Bottleneck;
import dev.resilience.core.internal.overload.Shop.Setup;
import dev.resilience.core.internal.overload.Shop.Size;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Plays a scenario with 20 seeds, and checks the worst value of each figure. {@code -Dseed=N} starts at another seed, and {@code -Dfigures=true} prints them. */
abstract class Scenarios {
    private static final long FIRST_SEED = Long.getLong("seed", 1);
    private static final int SEEDS = Integer.getInteger("seeds", 20);

    private record Figure(double worst, double bound, boolean isLowerBound, long seed) {}

    private final Map<String, Figure> figures = new LinkedHashMap<>();
    private long seed;

    /** Runs the test with and without a gate at the bottleneck, and on a small service. The constants are the same. */
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0}")
    @MethodSource("services")
    @interface OnEveryService {}

    static Stream<Setup> services() {
        return Stream.of(
                Setup.USUAL,
                new Setup(Size.USUAL, Bottleneck.SEMAPHORE, 200),
                new Setup(Size.SMALL, Bottleneck.POOL, 200));
    }

    static Stream<Setup> moreServices() {
        return Stream.concat(
                services(),
                Stream.of(
                        new Setup(Size.USUAL, Bottleneck.POOL, Service.UNBOUNDED),
                        new Setup(Size.USUAL, Bottleneck.SEMAPHORE, Service.UNBOUNDED),
                        new Setup(Size.USUAL, Bottleneck.OVERSIZED_POOL, 200),
                        new Setup(Size.LARGE, Bottleneck.POOL, 200),
                        new Setup(Size.LARGE, Bottleneck.SEMAPHORE, 200)));
    }

    void play(Setup setup, Consumer<Shop> scenario) {
        for (seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            scenario.accept(new Shop(setup, seed));
        }
        List<String> missed = new ArrayList<>();
        figures.forEach((name, figure) -> {
            boolean met = figure.isLowerBound ? figure.worst >= figure.bound : figure.worst <= figure.bound;
            if (!met) {
                missed.add(String.format(
                        Locale.ROOT,
                        "%s is %.2f with seed %d, for a bound of %s",
                        name,
                        figure.worst,
                        figure.seed,
                        figure.bound));
            }
        });
        if (Boolean.getBoolean("figures")) {
            StringBuilder line = new StringBuilder("  " + setup);
            figures.forEach((name, figure) -> line.append(String.format(Locale.ROOT, "; %s %.2f", name, figure.worst)));
            System.out.println(line);
        }
        assertThat(missed).as(setup.toString()).isEmpty();
    }

    void atLeast(String name, double value, double bound) {
        figures.merge(name, new Figure(value, bound, true, seed), (old, next) -> old.worst <= next.worst ? old : next);
    }

    void atMost(String name, double value, double bound) {
        figures.merge(name, new Figure(value, bound, false, seed), (old, next) -> old.worst >= next.worst ? old : next);
    }

    void none(String name, long count) {
        atMost(name, (double) count, 0);
    }
}
