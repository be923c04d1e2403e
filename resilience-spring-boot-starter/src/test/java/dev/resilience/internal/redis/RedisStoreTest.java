package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.changes.ChangeStore;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.testing.FaultyRelay;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisStoreTest {
    private static final String KEY = "shop:resilience:v1:changes";

    private static Instance instance(RedisServer redis) {
        return new Instance(redis.setting(), "resilience.store.type=redis", "resilience.redis.budget=50ms");
    }

    private static long set(Instance instance, String level, boolean local) {
        return instance.changes()
                .change(
                        Map.of("degradation.level", level),
                        new ChangeRequest("operator", "für {den} Test", null, local))
                .version();
    }

    private static String level(Instance instance) {
        return instance.setting("degradation.level");
    }

    @Test
    void aChangeThatConflictsCanBeSkippedWithEveryInstanceDown() {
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
                assertThat(next.changes().count()).isZero();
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
                later.changes().rollback(first, new ChangeRequest("operator", null, null, false));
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
    void aSnapshotOlderThanTheHistoryLosesNothingThoughANewInstanceWritesFirst() throws IOException {
        try (RedisServer redis = new RedisServer();
                FaultyRelay relay = new FaultyRelay(redis.port);
                Instance running = new Instance(
                        "spring.data.redis.url=redis://127.0.0.1:" + relay.port(), "resilience.store.type=redis")) {
            set(running, "P3", false);
            redis.cli("save");
            running.resilience().change("degradation.read-only", "P2");
            IntStream.range(0, 105).forEach(i -> set(running, i % 2 == 0 ? "P1" : "P2", false));

            relay.dropRequests(packet -> true);
            redis.kill();
            redis.start();
            try (Instance newcomer = new Instance(redis.setting(), "resilience.store.type=redis")) {
                assertThat(level(newcomer)).isEqualTo("P3");
                newcomer.resilience().change("shedding.mode", "shadow");
                relay.dropRequests(packet -> false);
                for (Instance each : List.of(running, newcomer)) {
                    eventually(() -> Stream.of("degradation.level", "degradation.read-only", "shedding.mode")
                            .map(each::setting)
                            .toList()
                            .equals(List.of("P1", "P2", "shadow")));
                }
            }
        }
    }

    @Test
    void aWriteThatWasReportedAsFailedDoesNotLandWhenRedisWakes() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting(), "resilience.redis.budget=1s");
                RedisStore store = new RedisStore(one.session())) {
            assertThat(store.replace(store.read(), "first")).isTrue();
            redis.pause();
            assertThatThrownBy(() -> store.replace("first", "late")).isInstanceOf(ChangeStore.Unavailable.class);
            redis.resume();
            assertThat(redis.cli("hget", KEY, "document")).isEqualTo("first");
        }
    }

    /** Our own classes must be loaded without the library too, which a filtering class loader does not do. */
    @Test
    void theStoreWithoutTheLibrarySaysWhatToAdd() throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!new File(entry).getName().matches(".*(redis|lettuce).*")) {
                jars.add(new File(entry).toURI().toURL());
            }
        }
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader bare = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Thread.currentThread().setContextClassLoader(bare);
            Supplier<?> start = (Supplier<?>)
                    bare.loadClass(Start.class.getName()).getConstructor().newInstance();
            assertThat(start.get()).asString().contains("resilience.store.type", "spring-boot-starter-data-redis");
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }

    public static final class Start implements Supplier<List<String>> {
        @Override
        public List<String> get() {
            return Apps.mistakesOf(Apps.with().withPropertyValues("resilience.store.type=redis"));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noThreadOutlivesTheApplication(boolean reachable) {
        try (RedisServer redis = new RedisServer()) {
            if (!reachable) {
                redis.kill();
            }
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            Callable<Boolean> none = () -> Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread ->
                            !before.contains(thread) && thread.getName().matches("(resilience|lettuce).*"));
            try (Instance one = instance(redis)) {
                assertThat(one.limit("it", "rate=1/d").tryAcquire("a", 1)).isTrue();
                eventually(() -> !none.call());
            }
            eventually(none);
        }
    }
}
