package dev.resilience.core.internal.overload;

import static dev.resilience.core.internal.overload.Shop.CALM;
import static dev.resilience.core.internal.overload.Shop.SURGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.overload.Simulation.Feature;
import dev.resilience.core.internal.overload.Simulation.Server;
import dev.resilience.core.internal.overload.Simulation.Work;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ordinary applications make many calls at once without being overloaded. */
class BurstsTest {
    private final Shop shop = new Shop(Shop.SIZES.get(1), Server.UNBOUNDED, Long.getLong("seed", 1));
    private final Simulation sim = shop.sim;
    private final Work roomy = sim.delay(() -> sim.around(0.03));

    private Feature page(Feature part, int parts) {
        return shop.add(Priority.P0, (ticket, done) -> {
            AtomicInteger left = new AtomicInteger(parts);
            Runnable ended = () -> {
                if (left.decrementAndGet() == 0) {
                    done.accept(true);
                }
            };
            for (int i = 0; i < parts; i++) {
                sim.after(i * 1e-4, () -> part.call(ticket, sim.now, ended));
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"50, 0.2", "50, 1", "50, 20"})
    void aRequestThatFansOutIsNotShedAndShedsNobodyElse(int parts, double pagesPerSecond) {
        shop.open(time -> CALM);
        Feature part = shop.add(Priority.P2, roomy);
        page(part, parts).requested(time -> pagesPerSecond);

        assertThat(shop.run(60).shed(0, 60)).isZero();
        assertThat(part.results.inTime(0, 60)).isGreaterThan(parts);
    }

    @Test
    void aScheduledBurstIsNotShed() {
        shop.open(time -> CALM);
        Feature job = shop.add(Priority.P2, roomy).requested(time -> 10);
        for (int call = 0; call < 100; call++) {
            sim.after(20 + call * 5e-5, () -> job.callInBackground(() -> {}));
        }

        assertThat(shop.run(30).shed(0, 30)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 64})
    void aBatchWithManyWorkersIsNotShed(int workers) {
        Feature item = shop.add(Priority.P2, roomy).requested(time -> 10);
        AtomicInteger left = new AtomicInteger(5_000);
        for (int worker = 0; worker < workers; worker++) {
            sim.after(20 + worker * 1e-4, () -> work(item, left));
        }

        assertThat(shop.run(40).shed(0, 40)).isZero();
        assertThat(item.results.inTime(20, 40)).isGreaterThan(5_000);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
    void theQuickFirstAnswersOfAFeatureWithScatteredLatencyAreNotTakenForNormal(int seed) {
        Shop fresh = new Shop(Shop.SIZES.get(1), Server.UNBOUNDED, seed);
        Random chance = new Random(seed);
        fresh.add(Priority.P2, fresh.sim.delay(() -> 0.1 * Math.exp(chance.nextGaussian())))
                .requested(time -> 300);

        assertThat(fresh.run(20).shed(0, 20)).isZero();
    }

    private void work(Feature item, AtomicInteger left) {
        if (left.getAndDecrement() > 0) {
            item.callInBackground(() -> sim.after(2e-5, () -> work(item, left)));
        }
    }

    @Test
    void roomForBurstsDoesNotLetASurgeThrough() {
        shop.open(time -> time >= 20 ? SURGE : CALM);
        page(shop.add(Priority.P2, roomy), 50).requested(time -> 2);
        shop.run(80);

        assertThat(shop.p(0).success(20, 80)).isGreaterThanOrEqualTo(99.9);
        assertThat(shop.p(1).success(20, 80)).isGreaterThanOrEqualTo(98);
    }

    @Test
    void fanOutThatOverloadsThePoolIsShed() {
        shop.open(time -> CALM);
        Feature part = shop.add(Priority.P2, shop.pool);
        page(part, 50).requested(time -> time >= 20 ? 40 : 0.2);
        shop.run(80);

        assertThat(shop.p(0).success(20, 80)).isGreaterThanOrEqualTo(99.9);
        assertThat(shop.p(1).success(20, 80)).isGreaterThanOrEqualTo(98);
    }
}
