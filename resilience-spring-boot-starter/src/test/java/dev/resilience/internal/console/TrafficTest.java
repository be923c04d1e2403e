package dev.resilience.internal.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Traffic;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What counts as traffic, and how long it is said to have taken. */
class TrafficTest {
    private final ManualTime time = new ManualTime();
    private final Engine engine = Engine.create(time, Host.NONE);
    private final Traffic traffic = engine.traffic();

    @RestController
    static class Pages {
        private final Shop shop;

        Pages(Shop shop) {
            this.shop = shop;
        }

        @GetMapping({"/page", "/ranked"})
        void page() {
            shop.alsoLike();
            shop.checkout();
            shop.checkout();
        }

        @GetMapping("/also-like")
        void alsoLike() {
            shop.alsoLike();
        }

        @GetMapping("/track")
        void track() {
            shop.track();
        }

        @GetMapping("/plain")
        void plain() {}
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aRequestCountsOnceAtItsRulesPriorityOrThatOfItsHighestFeature(WebApplicationType stack) {
        try (Server server = new Server(
                stack,
                List.of(Shop.class, Pages.class),
                "resilience.shedding.mode=off",
                "resilience.degradation.level=P3",
                "resilience.rate-limits.once.rate=1/d",
                "resilience.http.rules.plain.path=/plain",
                "resilience.http.rules.plain.limits=once",
                "resilience.http.rules.ranked.path=/ranked",
                "resilience.http.rules.ranked.priority=P2")) {
            List.of("/actuator/health", "/page", "/ranked", "/also-like", "/track", "/plain", "/plain", "/absent")
                    .forEach(server::get);

            MeterRegistry meters = server.bean(MeterRegistry.class);
            await().untilAsserted(() -> {
                Map<String, Integer> counts = new TreeMap<>();
                meters.get("resilience.traffic").functionCounters().stream()
                        .filter(counter -> counter.count() > 0)
                        .forEach(counter -> counts.put(
                                counter.getId().getTag("priority") + " "
                                        + counter.getId().getTag("outcome"),
                                (int) counter.count()));
                assertThat(counts)
                        .isEqualTo(Map.of(
                                "P0 served",
                                1,
                                "P1 failed",
                                1,
                                "P2 served",
                                1,
                                "P3 refused",
                                1,
                                "none served",
                                2,
                                "none refused",
                                1));
                assertThat(meters.get("resilience.traffic.within")
                                .tags("priority", "none", "le", "+Inf")
                                .functionCounter()
                                .count())
                        .isEqualTo(2);
            });
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"enforce", "off"})
    void outsideARequestOnlyTheOutermostFeatureCountsWithTheTimeOfAllInIt(String shedding) {
        engine.resilience().change("shedding.mode", shedding);
        engine.resilience().define(Kind.FEATURE, "outer", Map.of("priority", "P1"));
        engine.resilience().define(Kind.FEATURE, "inner", Map.of("priority", "P3"));
        time.advance(Duration.ofHours(1));

        engine.resilience()
                .guard("outer")
                .call(() -> engine.resilience().guard("inner").call(() -> {
                    time.advance(Duration.ofMillis(40));
                    return 1;
                }));
        engine.resilience().change("features.outer.state", "off");
        assertThat(catchThrowable(() -> engine.resilience().guard("outer").call(() -> 1)))
                .isNotNull();

        Traffic.Lane lane = traffic.lanes().get(1);
        assertThat(lane.count(Traffic.Result.SERVED)).isOne();
        assertThat(lane.count(Traffic.Result.REFUSED)).isOne();
        assertThat(lane.within(32)).isZero();
        assertThat(lane.within(64)).isOne();
        assertThat(traffic.lanes().get(3).count(Traffic.Result.SERVED)).isZero();
    }

    @Test
    void aPercentileIsWithinSevenPercentAtEveryScale() {
        Traffic.Lane lane = traffic.lanes().get(0);
        for (long nanos = 10_000; nanos < 100_000_000_000L; nanos += nanos / 37) {
            long[] before = lane.latencies();
            traffic.record(Priority.P0, Traffic.Result.SERVED, nanos);
            assertThat(lane.percentileMillis(before, lane.latencies(), 99)).isCloseTo(nanos / 1e6, withinPercentage(7));
        }
    }

    @Test
    void theTimelineGivesRecentPercentilesAndKeepsFiveMinutes() {
        Timeline timeline = new Timeline(engine, () -> "one");
        timeline.close();
        for (int millis = 1; millis <= 100; millis++) {
            traffic.record(Priority.P0, Traffic.Result.SERVED, millis * 1_000_000L);
        }
        timeline.sample();
        List<Float> figures = timeline.last(1).get(0).lanes().get(0);
        assertThat(figures.get(3)).isCloseTo(50, withinPercentage(7));
        assertThat(figures.get(5)).isCloseTo(99, withinPercentage(7));

        for (int i = 0; i < 400; i++) {
            timeline.sample();
        }
        assertThat(timeline.last(null)).hasSize(300);
        assertThat(timeline.last(1).get(0).lanes().get(0)).containsExactly(0f, 0f, 0f, null, null, null);
    }
}
