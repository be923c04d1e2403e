package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Traffic;
import dev.resilience.internal.fleet.FleetReporter;
import dev.resilience.internal.fleet.InstanceName;
import dev.resilience.internal.fleet.RefusalSearch;
import dev.resilience.internal.fleet.SettingsState;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.refusals.RefusalQuery;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.mock.env.MockEnvironment;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** All of it runs under the ACL of the manual. */
class FleetTest {
    private static final String KEY = "shop:resilience:v1:fleet";
    private static final String ODD_NAME = "b 3:<i>\"张\"\n%s";

    private static Instance instance(RedisServer redis, String name) {
        return new Instance(
                "spring.data.redis.url=redis://shop:secret@" + redis.address(),
                "resilience.store.type=redis",
                "spring.application.instance-id=" + name);
    }

    private static void serve(Instance instance, Priority priority, Traffic.Result result, int times) {
        Traffic traffic = instance.context.getBean(Engine.class).traffic();
        IntStream.range(0, times).forEach(i -> traffic.record(priority, result, 1));
    }

    private static long total(JsonNode fleet, int lane, int result) {
        return fleet.path("traffic")
                .valueStream()
                .mapToLong(sample -> sample.get("lanes").get(lane).get(result).asLong())
                .sum();
    }

    private static List<String> rows(Instance instance, String field) {
        return instance.fleet()
                .path("instances")
                .valueStream()
                .map(row -> row.get("name").asString() + "=" + row.get(field).asString())
                .toList();
    }

    private static JsonNode search(Instance instance, String words) {
        return JsonMapper.shared()
                .valueToTree(
                        instance.context.getBean(RefusalSearch.class).search(new RefusalQuery(words), Stream::toList));
    }

    @Test
    void anyInstanceShowsTheWholeFleetAndFindsAnyRefusalInTwoCommandsASecond() {
        try (RedisServer redis = new RedisServer(RedisServer.userOfTheManual());
                Instance a = instance(redis, "a");
                Instance b = instance(redis, ODD_NAME)) {
            Stream.of(a, b)
                    .forEach(each -> each.context.getBean(RefusalLog.class).enable());
            b.resilience().define(Kind.CIRCUIT_BREAKER, "payments", Map.of("mode", "open"));
            Guard payments = b.resilience().guard("payments");
            IntStream.range(0, 1000).forEach(i -> payments.call(() -> 1, refusal -> 0));
            eventually(() -> rows(a, "state").size() == 2);
            serve(a, Priority.P0, Traffic.Result.SERVED, 30);
            serve(b, Priority.P0, Traffic.Result.SERVED, 12);
            serve(b, Priority.P3, Traffic.Result.REFUSED, 5);

            long start = System.nanoTime();
            long before = redis.decisions(); // With no limit, this counts the fleet's scripts.
            List<CompletableFuture<JsonNode>> searches = Stream.of("payments", "Circuit-Open", "nobody")
                    .map(words ->
                            CompletableFuture.supplyAsync(() -> search(a, words), task -> new Thread(task).start()))
                    .toList();
            eventually(() -> Stream.of(a, b, a, b, a, b).map(Instance::fleet).toList().stream()
                    .allMatch(fleet -> total(fleet, 0, 0) == 42 && total(fleet, 3, 1) == 5));
            JsonNode found = searches.get(0).join();
            long commands = redis.decisions() - before;
            long seconds = (System.nanoTime() - start) / 1_000_000_000 + 1;

            assertThat(commands).isBetween(4L, 2 * 2 * seconds);
            assertThat(found.get("searched").asInt()).isEqualTo(2);
            assertThat(found.get("refusals").findValuesAsString("instance")).containsOnly(ODD_NAME);
            assertThat(found.get("refusals")
                            .valueStream()
                            .mapToLong(each -> each.get("count").asLong())
                            .sum())
                    .isEqualTo(1000);
            assertThat(searches.get(1).join().get("matches")).isEqualTo(found.get("matches"));
            assertThat(searches.get(2).join().get("refusals")).isEmpty();
            assertThat(b.fleet().get("instance").asString()).isEqualTo(ODD_NAME);
            assertThat(a.fleet().get("instances").get(1).get("openBreakers").toString())
                    .isEqualTo("[\"payments\"]");
            assertThat(redis.cli("acl", "log")).doesNotContain("lua");

            // A search that nobody repeats leaves no caller behind in Redis.
            eventually(() -> {
                IntStream.rangeClosed(1, 3).forEach(search -> redis.cli("hset", KEY, "search:" + search, "1 old"));
                return !redis.cli("hkeys", KEY).contains("answer:");
            });

            redis.kill();
            eventually(() -> a.fleet().path("error").asString("").startsWith("Redis cannot be used"));
            assertThat(search(b, "payments").get("refusals")).isNotEmpty();
            redis.start();
            eventually(() -> rows(a, "state").equals(List.of("a=live", ODD_NAME + "=live")));
        }
    }

    @Test
    void instancesThatAreBehindSilentStoppedOrOfAnOlderReleaseAreMarked() {
        try (RedisServer redis = new RedisServer(RedisServer.userOfTheManual());
                Instance a = instance(redis, "a")) {
            FleetKey key = a.context.getBean(RedisSupport.class).fleet();
            FleetReporter stuck = reporter(a, key, "stuck");
            a.resilience().change("degradation.level", "P3");
            stuck.start();
            try {
                eventually(() -> rows(a, "behind").equals(List.of("a=false", "stuck=true")));
                stuck.stop();
                eventually(() -> rows(a, "state").equals(List.of("a=live", "stuck=stopped")));

                // The row that a killed instance leaves, six seconds on. An older release only has itself counted.
                String[] row = Stream.of("row:1", "row:2")
                        .map(field -> redis.cli("hget", KEY, field))
                        .filter(text -> text.contains(" 1:a"))
                        .findAny()
                        .orElseThrow()
                        .split(" ", 4);
                long at = Long.parseLong(row[0]);
                redis.cli(
                        "hset",
                        KEY,
                        "size",
                        "4",
                        "row:4",
                        at + " 600000 unreadable ?",
                        "row:3",
                        (at - 8000) + " 600000 killed " + row[3].replaceFirst("1:a", "1:k"));
                Stream.of("old1", "old2")
                        .forEach(id -> redis.cli("zadd", "shop:resilience:v1:instances", "" + (at + 50_000), id));
                stuck = reporter(a, key, "stuck");
                stuck.start();
                eventually(() -> rows(a, "state").equals(List.of("a=live", "k=silent", "stuck=live")));
                assertThat(a.fleet().get("notReporting").asInt()).isEqualTo(1);
            } finally {
                stuck.stop();
            }
        }
    }

    /** An instance that has never read a change. It shares the other's connection, so Redis counts the two as one. */
    private static FleetReporter reporter(Instance beside, FleetKey key, String name) {
        return new FleetReporter(
                key,
                new InstanceName(new MockEnvironment().withProperty("spring.application.instance-id", name)),
                beside.context.getBean(Engine.class),
                () -> new SettingsState(0, 0, 0, "the document cannot be read"),
                new RefusalLog());
    }
}
