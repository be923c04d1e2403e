package dev.resilience.core.internal.overload;

import static dev.resilience.core.internal.overload.Shop.SURGE;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.overload.Shop.Bottleneck;
import dev.resilience.core.internal.overload.Shop.Setup;
import dev.resilience.core.internal.overload.Shop.Size;
import dev.resilience.core.spi.Outcome;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Only what shares the full resource gives way, and among equals, whoever takes most of it. */
class FairnessScenariosTest extends Scenarios {
    @OnEveryService
    void featuresThatDoNotUseTheBottleneckGoOn(Setup setup) {
        play(setup, shop -> {
            Step cached = shop.service.sleep(() -> shop.time.around(0.002));
            Results p2 = shop.service.route("menu", Priority.P2, cached).load(now -> 50).results;
            Results p3 = shop.service.route("banner", Priority.P3, cached).load(now -> 50).results;
            shop.open(shop.during(SURGE)).run(shop.to);
            atLeast("P2", p2.success(shop.from, shop.to), 99);
            atLeast("P3", p3.success(shop.from, shop.to), 99);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFloodOnASecondResourceLeavesTheFirstAlone(boolean isPool) {
        play(Setup.USUAL, shop -> {
            UnaryOperator<Step> second = isPool ? shop.service.pool(2) : new Permits(shop.time, 2)::around;
            shop.calm()
                    .service
                    .route("search", Priority.P2, second.apply(shop.service.sleep(shop.queryTime)))
                    .load(now -> shop.isOn(now) ? 1500 : 10);
            shop.run(shop.to);
            for (int priority = 0; priority < 4; priority++) {
                atLeast("P" + priority, shop.success(priority), 99);
            }
        });
    }

    @OnEveryService
    void aFloodOnAnEndpointWithNoPriorityLeavesP0AndP1Alone(Setup setup) {
        play(setup, shop -> {
            shop.calm()
                    .service
                    .route("plain", null, shop.query)
                    .load(now -> shop.size.capacity() * (shop.isOn(now) ? 5 : 0.05));
            shop.run(shop.to);
            atLeast("P0", shop.success(0), shop.size.small() ? 95 : 99.9);
            atLeast("P1", shop.success(1), shop.size.small() ? 90 : 99);
        });
    }

    @Test
    void workWithNoPriorityCrowdsOutP3AndIsNotShed() {
        play(Setup.USUAL, shop -> {
            Results plain =
                    shop.calm().service.route("plain", null, shop.query).load(now -> shop.isOn(now) ? 165 : 10).results;
            shop.run(shop.to);
            atLeast("plain", plain.success(0, shop.to), 100);
            atLeast("P2", shop.success(2), 65);
            atMost("P3", shop.success(3), 70);
        });
    }

    @ParameterizedTest
    @EnumSource
    void oneUsersFloodLeavesTheOtherUsersAlone(Bottleneck bottleneck) {
        play(new Setup(Size.USUAL, bottleneck, 200), shop -> {
            Service.Route flooded = shop.calm().routes.get(2).apart();
            shop.service.arrivals(now -> shop.isOn(now) ? 2000 : 0, due -> flooded.send("greedy", outcome -> {}));
            atLeast("the others' P2", shop.run(shop.to).success(2), 99);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aPurchaseThatHasBegunCanEnd(Bottleneck bottleneck) {
        play(new Setup(Size.USUAL, bottleneck, 200), shop -> {
            for (String step : List.of("login", "cart", "order", "pay")) {
                shop.routes.add(shop.service.route(step, Priority.P0, shop.query));
            }
            shop.service.arrivals(now -> shop.isOn(now) ? 250 : 40, due -> buy(shop, shop.service.newUser(), 0));
            shop.run(shop.to);
            atLeast(
                    "percent of what fits",
                    100 * shop.p(3).inTime(shop.from, shop.to) / shop.size.hold() / (shop.size.capacity() / 4.0),
                    bottleneck == Bottleneck.SEMAPHORE ? 70 : 85);
        });
    }

    private static void buy(Shop shop, String user, int step) {
        double start = shop.time.now();
        shop.routes.get(step).send(user, outcome -> {
            if (outcome == Outcome.SUCCESS && shop.time.now() - start <= 1 && step < 3) {
                shop.time.after(0.2, () -> buy(shop, user, step + 1));
            }
        });
    }

    @Test
    void aP0FeatureThatQueuesOnARowLockLeavesConnectionsForTheOthers() {
        play(Setup.USUAL, shop -> {
            Step locked = new Permits(shop.time, 1).around(shop.service.sleep(shop.queryTime));
            shop.calm()
                    .service
                    .route("hot", Priority.P0, shop.bottleneck.apply(locked))
                    .load(now -> shop.isOn(now) ? 4 / shop.size.query() : 5);
            atLeast("other P0", shop.run(shop.to).success(0), 99);
        });
    }

    @Test
    void aJobDoesAllItsItemsBesideCalmTraffic() {
        play(Setup.USUAL, shop -> {
            Results items = job(shop.calm(), 1500);
            shop.run(25);
            atLeast("items", (double) items.inTime(0, 25), 1500);
            atLeast("P0", shop.p(0).success(0, 25), 99.9);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aJobAdvancesEvenWhileP0AloneIsTooMuch(Bottleneck bottleneck) {
        play(new Setup(Size.USUAL, bottleneck, 200), shop -> {
            Results items = job(shop.open(shop.during(3, 0, 0, 0)), 10_000);
            shop.run(shop.to - 1);
            none("items shed", items.shed(0, shop.to));
            atLeast("items", (double) items.inTime(0, shop.to), 10);
        });
    }

    /** Both wait for as long as it takes, as a payment that has written does too. */
    @ParameterizedTest
    @EnumSource
    void aJobAdvancesBesideAMoreImportantJobThatNeverEnds(Bottleneck bottleneck) {
        play(new Setup(Size.USUAL, bottleneck, 200), shop -> {
            job(shop.calm(), "urgent", Priority.P1, Integer.MAX_VALUE);
            Results items = job(shop, 10_000);
            shop.run(shop.to - 1);
            atLeast("items", (double) items.inTime(0, shop.to), 10);
        });
    }

    private static Results job(Shop shop, int count) {
        return job(shop, "item", Priority.P2, count);
    }

    private static Results job(Shop shop, String name, Priority priority, int count) {
        Results items = new Results();
        items.patience = 60;
        Step item = shop.service.counted(items, shop.service.feature(name, priority, shop.query));
        int[] left = {count};
        for (int worker = 0; worker < 64; worker++) {
            shop.time.after(shop.from + 1, () -> work(shop, item, left));
        }
        return items;
    }

    private static void work(Shop shop, Step item, int[] left) {
        if (left[0]-- > 0) {
            shop.service.inBackground(item, outcome -> shop.time.execute(() -> work(shop, item, left)));
        }
    }

    @Test
    void fanOutThatOverloadsThePoolIsShed() {
        play(Setup.USUAL, shop -> {
            Step parts = shop.service.feature("part", Priority.P2, shop.query).times(50);
            shop.calm().service.route("page", Priority.P0, parts).load(now -> shop.isOn(now) ? 40 : 0.2);
            shop.run(shop.to);
            atLeast("P0", shop.success(0), 99.9);
            atLeast("P1", shop.success(1), 98);
        });
    }

    @OnEveryService
    void aHungDependencyHoldsBackOnlyItsOwnFeature(Setup setup) {
        play(setup, shop -> {
            failFromTheOnset(shop.calm(), 1e3);
            atLeast("P0", shop.run(shop.to - 1).p(0).success(shop.from, shop.to - 1), 99.9);
            none("P3 shed", shop.p(3).shed(shop.from + 1, shop.to));
            atLeast("stalled", shop.service.engine.overload().status().stalled().size(), 1);
        });
    }

    @OnEveryService
    void aDependencyThatOnlyTimesOutIsHeldBackUntilItAnswersAgain(Setup setup) {
        play(setup, shop -> {
            Results remote = failFromTheOnset(shop.calm(), 3);
            atLeast("P0", shop.run(shop.to + 10).success(0), 99.9);
            none("P3 shed", shop.p(3).shed(shop.from + 1, shop.to));
            atLeast("afterwards", remote.success(shop.to + 7, shop.to + 10), 100);
        });
    }

    @Test
    void aFeatureThatIsOnlyCrowdedOutIsNotReportedAsStalled() {
        play(new Setup(new Size(316, 10, 5, 20), Bottleneck.POOL, 200), shop -> {
            Step work = shop.service.compute(() -> shop.time.around(0.002)).then(shop.query);
            shop.open(work, shop.during(0.5, 1, 4, 4)).run(shop.to);
            none(
                    "reports",
                    shop.service.announcements.stream()
                            .filter(line -> line.contains("stopped answering"))
                            .count());
        });
    }

    private static Results failFromTheOnset(Shop shop, double failsAfter) {
        Step healthy = shop.service.sleep(shop.queryTime);
        Step failing = (context, done) -> shop.time.after(failsAfter, () -> done.accept(Outcome.FAILURE));
        Step remote = (context, done) -> (shop.isOn(shop.time.now()) ? failing : healthy).run(context, done);
        return shop.service.route("remote", Priority.P2, remote).load(now -> shop.size.capacity() / 3.0).results;
    }
}
