package dev.resilience.redis;

import static dev.resilience.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.changes.ChangeStore;
import dev.resilience.changes.Changes;
import dev.resilience.changes.Intent;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.Values;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.FilteredClassLoader;

class RedisStoreTest {
    private static final String KEY = "shop:resilience:v1:changes";

    private static Instance instance(RedisServer redis) {
        return new Instance(redis.setting(), "resilience.store.type=redis", "resilience.redis.budget=50ms");
    }

    private static long set(Instance instance, String level, boolean local) {
        return instance.context
                .getBean(Changes.class)
                .change(Map.of("degradation.level", level), new Intent("operator", "für {den} Test", null, local))
                .version();
    }

    private static String level(Instance instance) {
        return Values.format(
                ((Registry) instance.resilience()).switches().settings().level());
    }

    @Test
    void aChangeThatNoLongerFitsCanBeGotPastWithEveryInstanceDown() {
        String breaker = "resilience.circuit-breakers.pay.";
        String wayOut = "resilience.store.skip=circuit-breakers.pay.window";
        try (RedisServer redis = new RedisServer()) {
            BiFunction<Integer, String, Instance> deploy = (calls, more) -> new Instance(
                    redis.setting(),
                    "resilience.store.type=redis",
                    breaker + "standalone=true",
                    breaker + "minimum-calls=" + calls,
                    more);
            try (Instance old = deploy.apply(5, "release=1")) {
                old.resilience().change(breaker + "window", 10);
            }
            assertThatThrownBy(() -> deploy.apply(20, "release=2")).hasStackTraceContaining(wayOut);
            try (Instance rescued = deploy.apply(20, wayOut)) {
                rescued.resilience().reset(breaker + "window");
            }
            try (Instance next = deploy.apply(20, "release=2")) {
                assertThat(next.context.getBean(Changes.class).count()).isZero();
            }
        }
    }

    @Test
    void changesHistoryAndRollbackReachRunningAndLaterInstances() {
        try (RedisServer redis = new RedisServer();
                Instance one = instance(redis);
                Instance two = instance(redis)) {
            long first = set(one, "P3", false);
            eventually(() -> level(two).equals("P3"));
            set(two, "P1", false);
            try (Instance later = instance(redis)) {
                assertThat(level(later)).isEqualTo("P1");
                later.context.getBean(Changes.class).rollback(first, new Intent("operator", null, null, false));
            }
            eventually(() -> level(one).equals("P3") && level(two).equals("P3"));
            assertThat(Long.parseLong(redis.cli("ttl", KEY))).isGreaterThan(29 * 86_400);

            List<CompletableFuture<List<Long>>> writers = Stream.of(one, two)
                    .map(each -> CompletableFuture.supplyAsync(
                            () -> IntStream.range(0, 10)
                                    .mapToObj(i -> set(each, i % 2 == 0 ? "P2" : "none", false))
                                    .toList(),
                            task -> new Thread(task).start()))
                    .toList();
            assertThat(writers.stream().flatMap(writer -> writer.join().stream()))
                    .doesNotHaveDuplicates()
                    .contains(4L, 23L);
        }
    }

    @Test
    void inAnOutageOnlyLocalChangesAreTakenAndAnEmptyRedisIsRefilled() {
        try (RedisServer redis = new RedisServer();
                Instance one = instance(redis)) {
            set(one, "P3", false);
            redis.kill();
            assertThatThrownBy(() -> set(one, "P2", false))
                    .isInstanceOf(ChangeStore.Unavailable.class)
                    .hasMessageContainingAll("Redis cannot be used", "\"local\":true");
            set(one, "P1", true);
            assertThat(level(one)).isEqualTo("P1");
            try (Instance later = instance(redis)) {
                assertThat(level(later)).isEqualTo("none");
                redis.start();
                eventually(() -> level(later).equals("P3"));
                assertThat(level(one)).isEqualTo("P1");
            }
        }
    }

    @Test
    void aWriteThatWasReportedAsFailedDoesNotLandWhenRedisWakes() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting(), "resilience.redis.budget=1s");
                RedisStore store = new RedisStore(one.link())) {
            assertThat(store.replace(store.read(), "first")).isTrue();
            redis.pause();
            assertThatThrownBy(() -> store.replace("first", "late")).isInstanceOf(ChangeStore.Unavailable.class);
            redis.resume();
            assertThat(redis.cli("hget", KEY, "document")).isEqualTo("first");
        }
    }

    @Test
    void theStoreWithoutTheLibrarySaysWhatToAdd() {
        assertThat(Apps.mistakesOf(Apps.with()
                        .withClassLoader(new FilteredClassLoader("org.springframework.data"))
                        .withPropertyValues("resilience.store.type=redis")))
                .singleElement()
                .asString()
                .contains("resilience.store.type", "spring-boot-starter-data-redis");
    }
}
