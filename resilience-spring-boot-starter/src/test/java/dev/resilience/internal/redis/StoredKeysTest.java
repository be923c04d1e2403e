package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.Instance.admitted;
import static dev.resilience.internal.redis.RedisServer.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.core.Limiter;
import dev.resilience.core.Resilience;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.io.ClassPathResource;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Today's code starts on a Redis that holds the keys which the first release wrote. */
class StoredKeysTest {
    private static final String INSTANCES = "shop:resilience:v1:instances";

    private static long copiedAtMicros;
    private static Map<String, Map<String, String>> keys;
    private static RedisServer redis;
    private static RedisClient client;
    private static RedisCommands<String, String> commands;
    private static Server server;

    @BeforeAll
    @SuppressWarnings("unchecked")
    static void start() throws IOException {
        Map<String, Object> fixture =
                new Yaml().load(new ClassPathResource("redis-keys-v1.yml").getContentAsString(UTF_8));
        copiedAtMicros = (Long) fixture.get("copied-at-micros");
        keys = (Map<String, Map<String, String>>) fixture.get("keys");
        redis = new RedisServer();
        client = RedisClient.create("redis://" + redis.address());
        commands = client.connect().sync();
        keys.forEach(StoredKeysTest::restore);
        List<String> settings = new ArrayList<>((List<String>) fixture.get("settings"));
        settings.add(redis.setting());
        settings.add("management.endpoint.resiliencechanges.access=unrestricted");
        server = new Server(
                WebApplicationType.SERVLET, List.of(SharedRulesTest.Api.class), settings.toArray(String[]::new));
    }

    /** Writes one key as if no time had passed since it was copied, so that the test does not depend on the date. */
    private static void restore(String key, Map<String, String> fields) {
        List<String> time = commands.time();
        long ageMicros = Long.parseLong(time.get(0)) * 1_000_000 + Long.parseLong(time.get(1)) - copiedAtMicros;
        if (key.equals(INSTANCES)) {
            fields.forEach((id, until) -> commands.zadd(key, Double.parseDouble(until) + ageMicros / 1000.0, id));
            return;
        }
        commands.hset(key, fields);
        if (fields.containsKey("skew")) {
            // A limit's clock is Redis's time plus this field.
            commands.hincrby(key, "skew", -ageMicros);
        }
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable part : new AutoCloseable[] {server, client, redis}) {
            if (part != null) {
                part.close();
            }
        }
    }

    /** Without waiting, a leaky bucket gives only one permit. */
    @ParameterizedTest
    @CsvSource({"token-bucket, 5, 2", "sliding-window, 5, 2", "fixed-window, 5, 2", "leaky-bucket, 1, 0"})
    void spentPermitsStaySpentAndTheRestCanBeTaken(String algorithm, int whenFull, int left) {
        Resilience resilience = server.bean(Resilience.class);
        assertThat(admitted(9, null, resilience.limiter(algorithm))).isEqualTo(left);

        Limiter keyed = resilience.limiter(algorithm + "-keyed");
        for (String key : List.of("42", "张 三:{a}", "x".repeat(100))) {
            assertThat(admitted(9, key, keyed)).as(key).isEqualTo(left);
        }
        assertThat(admitted(9, "newcomer", keyed)).isEqualTo(whenFull);
    }

    @ParameterizedTest
    @CsvSource({"acme, 5", "small, 2", "newcomer, 5"})
    void aTenantKeepsWhatWasLeftInItsTier(String tenant, int left) {
        assertThat(IntStream.range(0, 9)
                        .mapToObj(i -> server.send(server.request("/api").header("X-Tenant", tenant))
                                .statusCode()))
                .containsOnly(200, 429)
                .filteredOn(status -> status == 200)
                .hasSize(left);
    }

    @Test
    void storedChangesHoldAndCanBeUndoneWithoutRefillingALimit() {
        JsonNode changes = JsonMapper.shared()
                .readTree(server.get("/actuator/resiliencechanges").body());
        assertThat(changes.get("history").findValuesAsString("key"))
                .containsExactlyInAnyOrder("rate-limits.lowered.rate", "degradation.level");
        assertThat(gauge("resilience.degradation.level")).isEqualTo(1);
        assertThat(server.get("/actuator/resilience/rate-limits/lowered").body())
                .contains("2/d", "run-time change 1 by code");

        assertThat(server.post("/actuator/resiliencechanges", "{'rollbackTo':0}")
                        .body())
                .contains("\"version\":3");
        assertThat(gauge("resilience.degradation.level")).isZero();
        assertThat(admitted(9, null, server.bean(Resilience.class).limiter("lowered")))
                .isEqualTo(1);
    }

    @Test
    void anInstanceOfTheFirstReleaseIsCounted() {
        eventually(() -> {
            restore(INSTANCES, keys.get(INSTANCES));
            return gauge("resilience.redis.instances") == 2;
        });
    }

    private static double gauge(String name) {
        return server.bean(MeterRegistry.class).get(name).gauge().value();
    }
}
