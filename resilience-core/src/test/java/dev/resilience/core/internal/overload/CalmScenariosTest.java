package dev.resilience.core.internal.overload;

import static dev.resilience.core.internal.overload.Shop.CALM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.overload.Shop.Size;
import dev.resilience.core.internal.overload.Simulation.Feature;
import dev.resilience.core.internal.overload.Simulation.Server;
import dev.resilience.core.internal.overload.Simulation.Work;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What looks like overload and is not. */
class CalmScenariosTest extends Scenarios {
    @Scenario
    void nothingIsShedWhenCalmWithRoutesFromAMillisecondToTwoSeconds(Size size, Server server) {
        Shop shop = new Shop(size, server, SEED).open(time -> CALM);
        Simulation sim = shop.sim;
        double some = Math.min(size.capacity() * 0.05, 40);
        shop.add(Priority.P3, sim.delay(() -> sim.exponential(0.001))).requested(time -> size.capacity() * 0.3);
        shop.add(Priority.P2, sim.delay(() -> sim.exponential(0.2))).requested(time -> some);
        shop.add(Priority.P3, sim.delay(() -> sim.around(2))).requested(time -> some / 2);

        assertThat(shop.run(size.end()).shed(0, size.end())).isZero();
    }

    @Scenario
    void nothingIsShedWhileAColdJvmCatchesUp(Size size, Server server) {
        Shop shop = new Shop(size, server, SEED).open(time -> CALM);
        Simulation sim = shop.sim;
        // Half a second of class loading, then code that starts four times slower.
        shop.pool.query = () -> Math.max(0, 0.5 - sim.now) + sim.around(size.query()) * (1 + 3 * Math.exp(-sim.now));

        assertThat(shop.run(7).shed(0, 7)).isZero();
    }

    @Test
    void nothingIsShedFromATrickleThatComesInBursts() {
        Shop shop = new Shop(REFERENCE, Server.THREAD_POOL, SEED);
        Simulation sim = shop.sim;
        shop.add(Priority.P3, sim.delay(() -> sim.around(0.03))).requested(time -> time % 30 > 29.98 ? 3000 : 0.5);

        assertThat(shop.run(300).shed(0, 300)).isZero();
        assertThat(shop.inTime(0, 300)).isGreaterThan(500);
    }

    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("withHiddenQueue")
    void aPauseShedsNoP0OrP1AndNothingASecondLater(Size size, Server server) {
        double at = size.onset();
        Shop shop = new Shop(size, server, SEED).open(time -> CALM);
        shop.sim.pause(at, 0.3);
        shop.run(at + 3);

        assertThat(shop.p(0).shed(0, at + 3) + shop.p(1).shed(0, at + 3)).isZero();
        assertThat(shop.shed(at + 1.3, at + 3)).isZero();
    }

    @Scenario
    void aSlowerDependencyWithNoQueueBecomesTheNewNormal(Size size, Server server) {
        double at = size.onset();
        double settled = at + (size.small() ? 45 : 10);
        Shop shop = new Shop(size, server, SEED);
        Simulation sim = shop.sim;
        shop.open(sim.delay(() -> sim.around(size.query()) * (sim.now > at ? 5 : 1)), time -> CALM)
                .run(settled + 3);

        assertThat(shop.p(0).shed(0, settled + 3)).isZero();
        assertThat(shop.shed(settled, settled + 3)).isZero();
    }

    @Test
    void aHungP0DependencyShedsNothing() {
        Shop shop = new Shop(REFERENCE, Server.THREAD_POOL, SEED).open(time -> CALM);
        Simulation sim = shop.sim;
        shop.add(Priority.P0, (ticket, done) -> sim.after(sim.now < 10 ? 0.03 : 2, () -> done.accept(sim.now < 10.1)))
                .requested(time -> 30);

        assertThat(shop.run(30).shed(0, 30)).isZero();
    }

    /** The only feature of a service, with no queue, and calls that are slow or vary widely. */
    enum Latency {
        AROUND_10_SECONDS(sim -> sim.around(10)),
        EXPONENTIAL_2_SECONDS(sim -> sim.exponential(2)),
        FROM_1_TO_30_SECONDS(sim -> 1 + 29 * sim.random.nextDouble()),
        MEDIAN_100_MS_AND_P99_10_SECONDS(sim -> Math.min(60, 0.1 * Math.exp(2 * sim.random.nextGaussian())));

        @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
        private final ToDoubleFunction<Simulation> seconds;

        Latency(ToDoubleFunction<Simulation> seconds) {
            this.seconds = seconds;
        }

        /** Calls become five times slower at {@code slowsAt}, and are then as the name says. */
        Results play(int rate, double slowsAt) {
            Simulation sim = new Simulation(Server.UNBOUNDED, SEED);
            Work work = sim.delay(() -> seconds.applyAsDouble(sim) / (sim.now < slowsAt ? 5 : 1));
            Feature feature = sim.new Feature("slow", Priority.P3, work).requested(time -> rate);
            sim.runUntil(500);
            return feature.results;
        }
    }

    @ParameterizedTest
    @EnumSource
    void nothingIsShedFromAServiceWhoseCallsAreAllSlow(Latency latency) {
        for (int rate : new int[] {3, 30, 100}) {
            assertThat(latency.play(rate, 0).shed(0, 500)).as("at %d/s", rate).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource
    void slowCallsThatBecomeSlowerStillAreLearned(Latency latency) {
        assertThat(latency.play(30, 100).shed(300, 500)).isZero();
    }
}
