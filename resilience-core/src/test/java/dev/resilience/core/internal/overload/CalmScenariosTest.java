package dev.resilience.core.internal.overload;

import static dev.resilience.core.internal.overload.Shop.CALM;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.overload.Shop.Bottleneck;
import dev.resilience.core.internal.overload.Shop.Setup;
import dev.resilience.core.internal.overload.Shop.Size;
import dev.resilience.core.spi.Outcome;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What looks like overload and is not. */
class CalmScenariosTest extends Scenarios {
    private static final Setup ROOMY = new Setup(Size.USUAL, Bottleneck.POOL, Service.UNBOUNDED);

    @ParameterizedTest(name = "{0}")
    @MethodSource("moreServices")
    void nothingIsShedWithRoutesFromAMillisecondToTwoSeconds(Setup setup) {
        play(setup, shop -> {
            Service service = shop.calm().service;
            double some = Math.min(shop.size.capacity() * 0.05, 40);
            service.route("quick", Priority.P3, service.sleep(() -> shop.time.exponential(0.001)))
                    .load(now -> shop.size.capacity() * 0.3);
            service.route("uneven", Priority.P2, service.sleep(() -> shop.time.exponential(0.2)))
                    .load(now -> some);
            service.route("slow", Priority.P3, service.sleep(() -> shop.time.around(2)))
                    .load(now -> some / 2);
            none("shed", shop.run(2 * shop.to).service.shed(0, 2 * shop.to));
        });
    }

    @OnEveryService
    void nothingIsShedWhileAColdJvmCatchesUp(Setup setup) {
        play(setup, shop -> {
            // Half a second of class loading, then code that starts four times slower. Neither holds the bottleneck.
            Step cold = shop.service.sleep(
                    () -> Math.max(0, 0.5 - shop.time.now()) + 3 * shop.size.query() * Math.exp(-shop.time.now()));
            none(
                    "shed",
                    shop.open(cold.then(shop.query), now -> CALM).run(7).service.shed(0, 7));
        });
    }

    @ParameterizedTest
    @EnumSource
    void burstsWaitAndAreServed(Bottleneck bottleneck) {
        play(new Setup(Size.USUAL, bottleneck, 200), shop -> {
            double[] burst = {CALM[0], CALM[1], 1200.0 / 316, 1200.0 / 316};
            shop.open(now -> now > 4 && now % 2 < 0.05 ? burst : CALM).run(16);
            atLeast("P2", shop.p(2).success(0, 16), 99.9);
            atLeast("P3", shop.p(3).success(0, 16), bottleneck == Bottleneck.POOL ? 99.9 : 75);
        });
    }

    @Test
    void nothingIsShedFromATrickleThatComesInBursts() {
        play(Setup.USUAL, shop -> {
            Results results = shop.service
                    .route("rare", Priority.P3, shop.service.sleep(shop.queryTime))
                    .load(now -> now % 30 > 29.98 ? 3000 : 0.5)
                    .results;
            shop.run(300);
            atLeast("served", results.success(0, 300), 100);
        });
    }

    @ParameterizedTest
    @EnumSource
    void usersWhoKeepAShortQueueAreNotRefused(Bottleneck bottleneck) {
        play(new Setup(Size.USUAL, bottleneck, 200), shop -> {
            Service.Route route =
                    shop.service.route("list", Priority.P2, shop.query).load(now -> now < shop.from ? 20 : 0);
            for (int user = 0; user < 60; user++) {
                shop.time.after(shop.from, () -> browse(shop, route, shop.service.newUser()));
            }
            none("shed", shop.run(shop.to).service.shed(0, shop.to));
        });
    }

    private static void browse(Shop shop, Service.Route route, String user) {
        route.send(user, outcome -> browse(shop, route, user));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("moreServices")
    void aPauseShedsNoP0OrP1AndNothingASecondLater(Setup setup) {
        play(setup, shop -> {
            shop.time.pause(shop.from, 0.3);
            shop.calm().run(shop.from + 3);
            none("P0 and P1 shed", shop.p(0).shed(0, shop.from + 3) + shop.p(1).shed(0, shop.from + 3));
            none("shed later", shop.service.shed(shop.from + 1.3, shop.from + 3));
        });
    }

    @OnEveryService
    void aSlowerDependencyWithNoQueueBecomesTheNewNormal(Setup setup) {
        play(setup, shop -> {
            double settled = shop.from + (shop.size.small() ? 45 : 10);
            shop.open(
                            shop.service.sleep(
                                    () -> shop.queryTime.getAsDouble() * (shop.time.now() > shop.from ? 5 : 1)),
                            now -> CALM)
                    .run(settled + 3);
            none("P0 shed", shop.p(0).shed(0, settled + 3));
            none("shed later", shop.service.shed(settled, settled + 3));
        });
    }

    @Test
    void aHungP0DependencyShedsNothing() {
        play(Setup.USUAL, shop -> {
            Step remote = (context, done) -> shop.time.after(
                    shop.time.now() < shop.from ? 0.03 : 2,
                    () -> done.accept(shop.time.now() < shop.from + 0.1 ? Outcome.SUCCESS : Outcome.FAILURE));
            shop.calm().service.route("pay", Priority.P0, remote).load(now -> 30);
            none("shed", shop.run(20).service.shed(0, 20));
        });
    }

    /** The only feature of a service, with no queue, and calls that are slow or vary widely. */
    enum Latency {
        AROUND_10_SECONDS,
        EXPONENTIAL_2_SECONDS,
        FROM_1_TO_30_SECONDS,
        MEDIAN_100_MS_AND_P99_10_SECONDS,
        ONE_IN_THREE_AT_ONCE_OR_ELSE_8_SECONDS,
        ONE_IN_TWENTY_A_HUNDRED_TIMES_SLOWER;

        double next(SimulatedTime time) {
            return switch (this) {
                case AROUND_10_SECONDS -> time.around(10);
                case EXPONENTIAL_2_SECONDS -> time.exponential(2);
                case FROM_1_TO_30_SECONDS -> 1 + 29 * time.random.nextDouble();
                case MEDIAN_100_MS_AND_P99_10_SECONDS -> Math.min(60, 0.1 * Math.exp(2 * time.random.nextGaussian()));
                case ONE_IN_THREE_AT_ONCE_OR_ELSE_8_SECONDS -> time.random.nextInt(3) == 0 ? 0.002 : time.around(8);
                case ONE_IN_TWENTY_A_HUNDRED_TIMES_SLOWER -> time.random.nextInt(20) == 0 ? 2 : 0.02;
            };
        }
    }

    @ParameterizedTest
    @EnumSource
    void nothingIsShedFromAServiceWhoseCallsAreSlowOrUneven(Latency latency) {
        for (int rate : new int[] {3, 30, 100}) {
            play(ROOMY, shop -> {
                shop.service
                        .route("slow", Priority.P3, shop.service.sleep(() -> latency.next(shop.time)))
                        .load(now -> rate);
                none("shed at " + rate + "/s", shop.run(120).service.shed(0, 120));
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void slowCallsThatBecomeSlowerStillAreLearned(Latency latency) {
        play(ROOMY, shop -> {
            shop.service
                    .route(
                            "slow",
                            Priority.P3,
                            shop.service.sleep(() -> latency.next(shop.time) / (shop.time.now() < 100 ? 5 : 1)))
                    .load(now -> 30);
            none("shed", shop.run(400).service.shed(300, 400));
        });
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.2, 1, 20})
    void aRequestThatFansOutIsNotShedAndShedsNobodyElse(double pagesPerSecond) {
        play(ROOMY, shop -> {
            Results parts = new Results();
            Step part = shop.service.counted(
                    parts, shop.service.feature("part", Priority.P2, shop.service.sleep(shop.queryTime)));
            shop.calm().service.route("page", Priority.P0, part.times(50)).load(now -> pagesPerSecond);
            none("shed", shop.run(20).service.shed(0, 20));
        });
    }

    @Test
    void theQuickFirstAnswersOfAFeatureWithScatteredLatencyAreNotTakenForNormal() {
        play(ROOMY, shop -> {
            shop.service
                    .route(
                            "scattered",
                            Priority.P2,
                            shop.service.sleep(() -> 0.1 * Math.exp(shop.time.random.nextGaussian())))
                    .load(now -> 300);
            none("shed", shop.run(20).service.shed(0, 20));
        });
    }

    @Test
    void aFeatureThatWasIdleSinceItsOverloadStartsAfresh() {
        play(new Setup(Size.USUAL, Bottleneck.SEMAPHORE, 200), shop -> {
            Step adverts = shop.service.feature("adverts", Priority.P3, shop.query);
            shop.open(shop.during(0.475, 0.317, 3.96, 0));
            shop.service.route("adverts", null, adverts).load(now -> now < shop.to - 1 ? 40 : 0);
            Results parts = new Results();
            Service.Route page = shop.service.route(
                    "page", Priority.P0, shop.service.counted(parts, adverts).times(5));
            shop.time.after(shop.to + 6, () -> page.send("user", outcome -> {}));
            shop.run(shop.to + 7);
            atLeast("parts", (double) parts.inTime(0, shop.to + 7), 5);
        });
    }
}
