package dev.resilience.core.internal.overload;

import static dev.resilience.core.internal.overload.Shop.CALM;
import static dev.resilience.core.internal.overload.Shop.SURGE;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.overload.Shop.Bottleneck;
import dev.resilience.core.internal.overload.Shop.Setup;
import dev.resilience.core.internal.overload.Shop.Size;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** More work than one bottleneck can do. */
class SurgeScenariosTest extends Scenarios {
    @ParameterizedTest(name = "{0}")
    @MethodSource("moreServices")
    void aTenfoldSurgeCostsOnlyLowPrioritiesAndIsForgottenWhenItEnds(Setup setup) {
        play(setup, shop -> {
            boolean small = shop.size.small();
            shop.open(shop.during(SURGE)).run(shop.to + 5);
            atLeast("P0", shop.success(0), small ? 99 : 99.9);
            atLeast("P1", shop.success(1), small ? 79 : 99);
            atMost(
                    "P3's share of the work",
                    100.0 * shop.p(3).inTime(shop.from, shop.to) / (shop.size.capacity() * shop.size.hold()),
                    5);
            atMost(
                    "P0's p99 in queries",
                    shop.p(0).p99(shop.from, shop.to) / shop.size.query(),
                    setup.bottleneck() == Bottleneck.POOL ? 6 : 12);
            atLeast("goodput", shop.goodput(shop.from, shop.to), 95);
            none("shed before", shop.service.shed(0, shop.from - 1));
            none("shed after", shop.service.shed(shop.to + 3, shop.to + 5));
            atMost("log lines", shop.service.announcements.size(), 10);
            none("still shedding", shop.service.engine.overload().status().level());
        });
    }

    @OnEveryService
    void aFloodOfP3FillsTheSpareCapacityAndLeavesP2Alone(Setup setup) {
        play(setup, shop -> {
            shop.open(shop.during(0.1, 0.1, 0.2, 5)).run(shop.to);
            atLeast("P2", shop.success(2), 98.5);
            atLeast("goodput", shop.goodput(shop.from, shop.to), setup.bottleneck() == Bottleneck.POOL ? 95 : 92);
        });
    }

    @OnEveryService
    void loadThatCreepsPastCapacityIsNotLearnedAsNormal(Setup setup) {
        play(setup, shop -> {
            double end = shop.from + 4 * shop.size.hold();
            shop.open(now -> {
                        double share = 0.1 + 0.2 * Math.max(0, now - shop.from) / (end - shop.from);
                        return new double[] {share, share, 2 * share, 2 * share};
                    })
                    .run(end);
            atLeast("P0", shop.p(0).success(shop.from, end), 99.9);
            atMost(
                    "P0's p99 in queries",
                    shop.p(0).p99(shop.from, end) / shop.size.query(),
                    setup.bottleneck() == Bottleneck.POOL ? 6 : 12);
        });
    }

    @OnEveryService
    void p0OutlastsALossOfAThirdOfTheCapacityDuringASurge(Setup setup) {
        play(setup, shop -> {
            shop.time.after(shop.from + 1, () -> shop.queryTime = () -> shop.time.around(1.5 * shop.size.query()));
            shop.open(shop.during(SURGE)).run(shop.to);
            atLeast("P0", shop.success(0), shop.size.small() ? 88 : 99);
        });
    }

    static Stream<Setup> coldServices() {
        return Stream.concat(services(), Stream.of(new Setup(Size.USUAL, Bottleneck.SEMAPHORE, Service.UNBOUNDED)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("coldServices")
    void aColdProcessThatStartsInASurgeSoonServesP0(Setup setup) {
        play(setup, shop -> {
            double settled = shop.size.small() ? 20 : setup.threads() == Service.UNBOUNDED ? 7 : 5;
            double end = settled + shop.size.hold() / 2;
            shop.queryTime = () -> Math.max(0, 0.5 - shop.time.now())
                    + shop.time.around(shop.size.query()) * (1 + 3 * Math.exp(-shop.time.now()));
            shop.open(now -> SURGE).run(end);
            atLeast("P0", shop.p(0).success(settled, end), 99);
        });
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("moreServices")
    void p0AloneAtThreeTimesCapacityIsServedOrRefusedAtOnce(Setup setup) {
        play(setup, shop -> {
            double settled = shop.from + (shop.size.small() ? 10 : 4);
            double end = settled + shop.size.hold() / 2;
            shop.service.anonymous = true;
            shop.open(now -> now >= shop.from ? new double[] {3, 0, 0, 0} : CALM)
                    .run(end);
            atLeast("goodput", shop.goodput(settled, end), 90);
            atMost("p99 of refusals", shop.p(0).p99OfRefusals(settled, end), shop.size.small() ? 0.3 : 0.01);
        });
    }

    @OnEveryService
    void aPageAtTwiceItsCapacityIsServedWithoutItsParts(Setup setup) {
        play(setup, shop -> {
            Service service = shop.service;
            Results reviews = new Results();
            Results adverts = new Results();
            Step parts = service.counted(reviews, service.feature("reviews", Priority.P2, shop.query))
                    .withFallback()
                    .then(service.counted(adverts, service.feature("adverts", Priority.P3, shop.query))
                            .withFallback());
            Results pages = service.route("page", Priority.P0, shop.query.then(parts))
                    .load(now -> shop.size.capacity() / 3.0 * (shop.isOn(now) ? 2 : 0.6))
                    .results;
            shop.run(shop.to);
            none("shed before", service.shed(0, shop.from - 1));
            atLeast("pages", pages.success(shop.from, shop.to), shop.size.small() ? 91 : 99.9);
            atLeast(
                    "reviews a page",
                    reviews.inTime(shop.from, shop.to) / (double) pages.inTime(shop.from, shop.to),
                    0.3);
            atMost(
                    "adverts a review",
                    adverts.inTime(shop.from, shop.to) / (double) reviews.inTime(shop.from, shop.to),
                    0.4);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {200, Service.UNBOUNDED})
    void p0AndP1OutlastASurgeOnCpu(int threads) {
        play(new Setup(new Size(400, 2, 5, 8), Bottleneck.POOL, threads), shop -> {
            shop.open(shop.service.compute(() -> 0.005), shop.during(0.2, 0.1, 2.5, 2.5))
                    .run(shop.to);
            atLeast("P0", shop.success(0), 99.9);
            atLeast("P1", shop.success(1), 99);
            atLeast("goodput", shop.goodput(shop.from, shop.to), 70); // Refusals take a fifth of the CPU.
        });
    }

    @Test
    void p1GivesWayWhenRefusalsLeaveTooLittleCpuForBoth() {
        play(new Setup(new Size(400, 2, 5, 8), Bottleneck.POOL, 200), shop -> {
            shop.service.overhead = 0.00015;
            shop.open(shop.service.compute(() -> 0.005), shop.during(0.375, 0.25, 3, 4))
                    .run(shop.to);
            atLeast("P0", shop.success(0), 99);
            atLeast("P1", shop.success(1), 30);
        });
    }

    @Test
    void waitersWhoCannotBeServedInTimeDoNotPileUpOnUnboundedThreads() {
        play(new Setup(Size.USUAL, Bottleneck.POOL, Service.UNBOUNDED), shop -> {
            shop.open(shop.during(SURGE)).time.runUntil(shop.from + 0.9);
            atMost(
                    "waiters, in seconds of the capacity",
                    shop.service.engine.overload().resources().stream()
                                    .flatMap(resource -> resource.waiters().values().stream())
                                    .mapToDouble(count -> count)
                                    .sum()
                            / shop.size.capacity(),
                    3);
        });
    }

    @Test
    void p0AndP1OutlastASurgeWhenThreadsAreTheBottleneck() {
        play(new Setup(new Size(500, 50, 5, 8), Bottleneck.POOL, 50), shop -> {
            shop.open(shop.service.sleep(() -> shop.time.around(0.1)), shop.during(0.3, 0.2, 2.5, 3))
                    .run(shop.to);
            atLeast("P0", shop.success(0), 99.9);
            atLeast("P1", shop.success(1), 99);
            atLeast("goodput", shop.goodput(shop.from, shop.to), 75);
        });
    }

    @ParameterizedTest
    @EnumSource
    void rareCacheMissesDoNotWreckTheBaselines(Bottleneck bottleneck) {
        play(new Setup(new Size(1000, 10, 5, 5), bottleneck, Service.UNBOUNDED), shop -> {
            shop.queryTime =
                    () -> shop.size.query() * (shop.time.random.nextInt(20) == 0 ? shop.time.exponential(15) : 0.25);
            shop.open(shop.during(SURGE)).run(shop.to);
            atLeast("P0", shop.success(0), 99);
            atLeast("goodput", shop.goodput(shop.from, shop.to), 80);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aSurgeSpreadOverManyUnlikeFeaturesLeavesP0Alone(Bottleneck bottleneck) {
        play(new Setup(new Size(316, 10, 15, 10), bottleneck, 200), shop -> {
            for (int i = 0; i < 48; i++) {
                int p = i % 4;
                double elsewhere = 0.05 * (i % 3);
                shop.routes.add(shop.service
                        .route(
                                "f" + i,
                                Priority.values()[p],
                                shop.query.then(shop.service.sleep(() -> shop.time.around(elsewhere))))
                        .load(now -> shop.during(SURGE).apply(now)[p] * shop.size.capacity() / 12));
            }
            shop.run(shop.to);
            none("shed before", shop.service.shed(0, shop.from - 1));
            atLeast("goodput", shop.goodput(shop.from, shop.to), 95);
            for (int p0 = 0; p0 < 48; p0 += 4) {
                atLeast("P0", shop.success(p0), bottleneck == Bottleneck.SEMAPHORE ? 90 : 99.5);
            }
        });
    }

    @OnEveryService
    void aFloodOnAFeatureThatWasNeverCalledBeforeIsShed(Setup setup) {
        play(setup, shop -> {
            shop.calm()
                    .service
                    .route("new", Priority.P2, shop.query)
                    .load(now -> shop.isOn(now) ? 9 * shop.size.capacity() : 0);
            atLeast("P0", shop.run(shop.to).success(0), shop.size.small() ? 95 : 99.9);
        });
    }

    @ParameterizedTest
    @EnumSource
    void p0OutlastsASurgeOnAServiceWhoseCallsTakeSeconds(Bottleneck bottleneck) {
        play(new Setup(new Size(50, 100, 60, 100), bottleneck, Service.UNBOUNDED), shop -> {
            shop.queryTime = () -> shop.time.exponential(2);
            shop.open(shop.during(SURGE)).run(shop.to);
            none("shed", shop.service.shed(0, shop.from) + shop.p(0).shed(shop.from, shop.to));
            atMost(
                    "P1 shed",
                    shop.p(1).shed(shop.from, shop.to) / (SURGE[1] * 50),
                    bottleneck == Bottleneck.POOL ? 1 : 50);
        });
    }
}
