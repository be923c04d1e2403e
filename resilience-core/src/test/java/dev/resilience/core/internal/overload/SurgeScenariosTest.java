package dev.resilience.core.internal.overload;

import static dev.resilience.core.internal.overload.Shop.CALM;
import static dev.resilience.core.internal.overload.Shop.SURGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.overload.Shop.Size;
import dev.resilience.core.internal.overload.Simulation.Feature;
import dev.resilience.core.internal.overload.Simulation.Server;
import dev.resilience.core.internal.overload.Simulation.Work;
import dev.resilience.core.spi.OverloadControl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Overload, and dependencies that stop answering. */
class SurgeScenariosTest extends Scenarios {
    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("withHiddenQueue")
    void aTenfoldSurgeCostsOnlyLowPrioritiesAndIsForgottenWhenItEnds(Size size, Server server) {
        double from = size.onset();
        double to = size.end();
        Shop shop = new Shop(size, server, SEED)
                .open(time -> time >= from && time < to ? SURGE : CALM)
                .run(to + 5);

        assertThat(shop.p(0).success(from, to)).isGreaterThanOrEqualTo(size.small() ? 99.5 : 99.9);
        assertThat(shop.p(1).success(from, to)).isGreaterThanOrEqualTo(size.small() ? 79 : 99);
        assertThat(100.0 * shop.p(3).inTime(from, to) / shop.inTime(from, to)).isLessThan(size.small() ? 2 : 1);
        // The largest service holds the surge for seconds, not minutes, so its onset would be over 1% of the calls.
        double settled = size.hold() < 10 ? from + 0.5 : from;
        assertThat(shop.p(0).p99(settled, to) / shop.p(0).p99(0, from)).isLessThanOrEqualTo(size.small() ? 3 : 2);
        assertThat(shop.goodput(from, to)).isGreaterThanOrEqualTo(95);
        assertThat(shop.shed(0, from)).isZero();
        assertThat(shop.shed(to + 3, to + 5)).isZero();
        assertThat(shop.sim.changes).hasSizeBetween(2, 10).last().isEqualTo(OverloadControl.Status.NONE);
        assertThat(shop.sim.changes.get(0).reason()).contains("calls are in flight");
    }

    @Test
    void p1DoesNotPayForTheQueueThatTheStartOfASurgeLeaves() {
        double from = REFERENCE.onset();
        double success = 0;
        for (int run = 0; run < 10; run++) {
            Shop shop = new Shop(REFERENCE, Server.THREAD_POOL, SEED + run).open(time -> time >= from ? SURGE : CALM);
            success += shop.run(from + 1).p(1).success(from, from + 1) / 10;
        }

        assertThat(success).isGreaterThan(93);
    }

    @Scenario
    void aFloodOfP3FillsTheSpareCapacityAndLeavesP2Alone(Size size, Server server) {
        double[] flood = {0.1, 0.1, 0.2, 5};
        Shop shop = new Shop(size, server, SEED)
                .open(time -> time >= size.onset() ? flood : CALM)
                .run(size.end());

        assertThat(shop.p(2).success(size.onset(), size.end())).isGreaterThanOrEqualTo(98.5);
        assertThat(shop.goodput(size.onset(), size.end())).isGreaterThanOrEqualTo(95);
    }

    @Scenario
    void loadThatCreepsPastCapacityIsNotLearnedAsNormal(Size size, Server server) {
        Shop shop = new Shop(size, server, SEED)
                .open(time -> {
                    double share = 0.1 + 0.2 * Math.max(0, time - size.onset()) / size.hold();
                    return new double[] {share, share, 2 * share, 2 * share};
                })
                .run(size.end());

        assertThat(shop.p(0).success(size.onset(), size.end())).isGreaterThanOrEqualTo(99.9);
        assertThat(shop.p(0).p99(size.onset(), size.end()))
                .isLessThan(4 * shop.p(0).p99(0, size.onset()));
    }

    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("withHiddenQueue")
    void p0OutlastsALossOfAThirdOfTheCapacityDuringASurge(Size size, Server server) {
        double at = size.onset() + 1;
        Shop shop = new Shop(size, server, SEED).open(time -> time >= size.onset() ? SURGE : CALM);
        shop.sim.after(at, () -> shop.pool.query = () -> shop.sim.around(1.5 * size.query()));
        shop.run(size.end() + 2);

        assertThat(shop.p(0).success(at, size.end() + 2)).isGreaterThanOrEqualTo(size.small() ? 88 : 99);
    }

    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("withHiddenQueue")
    void aProcessThatStartsInASurgeServesP0WithinFiveSeconds(Size size, Server server) {
        double from = size.small() ? 20 : 5;
        double to = from + Math.min(size.hold() / 3, 20);
        Shop shop = new Shop(size, server, SEED).open(time -> SURGE).run(to);

        assertThat(shop.p(0).success(from, to)).isGreaterThanOrEqualTo(99);
    }

    @Scenario
    void p0AloneAtThreeTimesCapacityIsServedOrRefusedAtOnce(Size size, Server server) {
        double[] onlyP0 = {3, 0, 0, 0};
        double from = size.onset() + (size.small() ? 10 : 4);
        double to = from + size.hold() / 2;
        Shop shop = new Shop(size, server, SEED)
                .open(time -> time >= size.onset() ? onlyP0 : CALM)
                .run(to);

        assertThat(shop.goodput(from, to)).isGreaterThanOrEqualTo(90);
        assertThat(shop.p(0).slowestRefusal(from, to)).isLessThan(0.01);
    }

    @Test
    void p0AloneIsRefusedEarlyThoughItsQueueGrowsOnlyInFrontOfTheThreads() {
        double[] onlyP0 = {4, 0, 0, 0};
        Shop shop = new Shop(REFERENCE, Server.THREAD_POOL, SEED).open(time -> time >= 10 ? onlyP0 : CALM);

        assertThat(shop.run(12).p(0).shed(10, 12)).isPositive();
        assertThat(shop.goodput(11.5, 12)).isGreaterThan(70);
    }

    @Scenario
    void aPageAtTwiceItsCapacityIsServedWithoutItsParts(Size size, Server server) {
        double from = size.onset();
        double to = size.end();
        Shop shop = new Shop(size, server, SEED);
        Simulation sim = shop.sim;
        Feature reviews = shop.add(Priority.P2, shop.pool);
        Feature adverts = shop.add(Priority.P3, shop.pool);
        Work parts =
                (page, done) -> reviews.call(page, sim.now, () -> adverts.call(page, sim.now, () -> done.accept(true)));
        Feature page = shop.add(Priority.P0, (ticket, done) -> shop.pool.run(ticket, own -> parts.run(ticket, done)))
                .requested(time -> size.capacity() / 3.0 * (time >= from ? 2 : 0.6));
        shop.run(to);

        assertThat(shop.shed(0, from)).isZero();
        assertThat(page.results.success(from, to)).isGreaterThanOrEqualTo(size.small() ? 91 : 99.9);
        assertThat(reviews.results.inTime(from, to)).isGreaterThan(page.results.inTime(from, to) / 3);
        assertThat(adverts.results.inTime(from, to)).isLessThan(reviews.results.inTime(from, to) / 3);
    }

    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("withHiddenQueue")
    void aHungDependencyHoldsBackOnlyItsOwnFeature(Size size, Server server) {
        Shop shop = failP2(size, server, 1e6, Double.POSITIVE_INFINITY);

        assertThat(shop.p(0).success(size.onset(), size.end())).isGreaterThanOrEqualTo(99.9);
        assertThat(shop.p(3).shed(size.onset() + 1, size.end())).isZero();
        assertThat(shop.sim.changes)
                .last()
                .extracting(OverloadControl.Status::describe)
                .asString()
                .endsWith("stopped answering: P2");
    }

    @Scenario
    void aDependencyThatOnlyTimesOutIsHeldBackUntilItAnswersAgain(Size size, Server server) {
        Shop shop = failP2(size, server, Math.max(0.5, 10 * size.query()), size.end());

        assertThat(shop.p(0).success(size.onset(), size.end())).isGreaterThanOrEqualTo(99.9);
        assertThat(shop.p(3).shed(size.onset() + 1, size.end())).isZero();
        assertThat(shop.p(2).success(size.end() + 1, size.end() + 3)).isEqualTo(100);
    }

    private static Shop failP2(Size size, Server server, double failsAfter, double until) {
        Shop shop = new Shop(size, server, SEED).open(time -> CALM);
        Simulation sim = shop.sim;
        Work healthy = sim.delay(() -> sim.around(size.query()));
        Work failing = (ticket, done) -> sim.after(failsAfter, () -> done.accept(false));
        shop.features.get(2).work =
                (ticket, done) -> (sim.now >= size.onset() && sim.now < until ? failing : healthy).run(ticket, done);
        return shop.run(size.end() + 3);
    }

    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("withEventLoops")
    void p0OutlastsASurgeWhenTheBottleneckIsCpu(Size size, Server server) {
        int cores = server == Server.EVENT_LOOPS || size.small() ? 2 : 8;
        Shop shop = new Shop(size, server, SEED);
        shop.open(shop.sim.new Cpu(cores, cores / (double) size.capacity()), t -> t >= size.onset() ? SURGE : CALM)
                .run(size.end());

        assertThat(shop.p(0).success(size.onset(), size.end())).isGreaterThanOrEqualTo(size.small() ? 97.5 : 99);
    }

    @Scenario
    void longPollsAndUploadsNeitherCauseSheddingNorHideASurge(Size size, Server server) {
        double from = size.onset() + 10;
        double to = from + size.hold() / 2;
        Shop shop = new Shop(size, server, SEED).open(time -> time >= from ? SURGE : CALM);
        Simulation sim = shop.sim;
        // A poll answers at once if it has news, which is one time in three.
        shop.add(Priority.P2, sim.delay(() -> sim.random.nextInt(3) == 0 ? 0.002 : sim.around(8)))
                .requestedAsync(time -> time > 2 ? Math.min(size.capacity() / 3.0, 500) : 0);
        shop.add(Priority.P1, sim.delay(() -> sim.exponential(5))).requested(time -> time > 3 ? 4 : 0);
        shop.run(to);

        assertThat(shop.shed(0, from)).isZero();
        assertThat(shop.p(0).success(from, to)).isGreaterThanOrEqualTo(size.small() ? 99.5 : 99.9);
        assertThat(shop.goodput(from, to)).isGreaterThanOrEqualTo(95);
    }

    @Test
    void aCrowdOfCachedRepliesDoesNotHideTheQueue() {
        Shop shop = new Shop(REFERENCE, Server.UNBOUNDED, SEED).open(time -> SURGE);
        shop.add(Priority.P1, shop.sim.delay(() -> 0.0003)).requested(time -> 1000);

        assertThat(shop.run(20).p(0).success(5, 20)).isGreaterThanOrEqualTo(99.9);
    }

    @Test
    void rareCacheMissesDoNotWreckTheBaselines() {
        Size size = Shop.SIZES.get(2);
        Shop shop = new Shop(size, Server.UNBOUNDED, SEED).open(time -> time >= 10 ? SURGE : CALM);
        Simulation sim = shop.sim;
        shop.pool.query = () -> size.query() * (sim.random.nextInt(20) == 0 ? sim.exponential(15) : 0.25);
        shop.run(30);

        assertThat(shop.p(0).success(10, 30)).isGreaterThanOrEqualTo(99.9);
        assertThat(shop.goodput(10, 30)).isGreaterThanOrEqualTo(90);
    }

    @Test
    void aSurgeSpreadOverManyUnlikeFeaturesIsSeenAsOne() {
        Shop shop = new Shop(REFERENCE, Server.THREAD_POOL, SEED);
        Simulation sim = shop.sim;
        for (int i = 0; i < 48; i++) {
            int p = i % 4;
            double elsewhere = 0.05 * (i % 3);
            Work rest = sim.delay(() -> sim.exponential(elsewhere));
            shop.add(Priority.values()[p], (ticket, done) -> shop.pool.run(ticket, queried -> rest.run(ticket, done)))
                    .requested(time -> (time >= 10 ? SURGE : CALM)[p] * REFERENCE.capacity() / 12);
        }
        shop.run(60);

        assertThat(shop.shed(0, 10)).isZero();
        assertThat(shop.goodput(10, 60)).isGreaterThanOrEqualTo(95);
        for (int p0 = 0; p0 < 48; p0 += 4) {
            assertThat(shop.features.get(p0).results.success(10, 60)).isGreaterThanOrEqualTo(99.5);
        }
    }

    @Test
    void aFloodOnAFeatureThatWasNeverCalledBeforeIsShed() {
        Shop shop = new Shop(REFERENCE, Server.THREAD_POOL, SEED).open(time -> CALM);
        shop.add(Priority.P2, shop.pool).requested(time -> time >= 10 ? 2700 : 0);

        assertThat(shop.run(30).p(0).success(10, 30)).isGreaterThanOrEqualTo(99.9);
    }

    @Test
    void workWithNoPriorityIsNeverShedAndCrowdsOutP3() {
        Shop shop = new Shop(REFERENCE, Server.THREAD_POOL, SEED).open(time -> CALM);
        Feature unranked = shop.add(null, shop.pool).requested(time -> time > 10 ? 170 : 10);
        shop.run(40);

        assertThat(unranked.results.success(0, 40)).isEqualTo(100);
        assertThat(shop.p(3).success(15, 40)).isLessThan(35);
        assertThat(shop.p(2).success(15, 40)).isGreaterThan(75);
    }

    @Test
    void p0OutlastsASurgeOnAServiceWhoseCallsTakeSeconds() {
        Size slow = new Size(50, 100, 200);
        Shop shop = new Shop(slow, Server.UNBOUNDED, SEED).open(time -> time >= 60 ? SURGE : CALM);
        shop.pool.query = () -> shop.sim.exponential(slow.query());
        shop.run(300);

        assertThat(shop.shed(0, 60) + shop.p(0).shed(60, 260)).isZero();
        assertThat(shop.p(0).p99(60, 260)).isLessThan(1.3 * shop.p(0).p99(0, 60));
        assertThat(shop.p(1).shed(60, 260)).isLessThan((long) (0.1 * SURGE[1] * slow.capacity() * 200));
    }
}
