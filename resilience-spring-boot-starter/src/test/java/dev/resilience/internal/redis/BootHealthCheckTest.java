package dev.resilience.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.data.redis.core.StringRedisTemplate;

class BootHealthCheckTest {
    record RedisCarts(StringRedisTemplate redis) {}

    private static int healthWithoutRedis(WebApplicationType stack, List<Class<?>> beans, String... more) {
        try (RedisServer redis = new RedisServer();
                Server server = new Server(
                        stack,
                        beans,
                        Stream.concat(
                                        Stream.of(
                                                redis.setting(),
                                                "spring.config.name=none", // The tests' own file turns the check off.
                                                "spring.application.name=shop",
                                                "spring.data.redis.timeout=1s",
                                                "resilience.store.type=redis"),
                                        Stream.of(more))
                                .toArray(String[]::new))) {
            redis.kill();
            return server.get("/actuator/health").statusCode();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void anApplicationThatHasRedisOnlyForSharingStaysUp(WebApplicationType stack) {
        assertThat(healthWithoutRedis(stack, List.of())).isEqualTo(200);
    }

    @Test
    void anApplicationThatUsesRedisItselfKeepsItsCheck() {
        assertThat(healthWithoutRedis(WebApplicationType.SERVLET, List.of(RedisCarts.class)))
                .isEqualTo(503);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"management.health.redis.enabled=true", "management.endpoint.health.group.ready.include=redis"})
    void aCheckThatIsAskedForStays(String setting) {
        assertThat(healthWithoutRedis(WebApplicationType.SERVLET, List.of(), setting))
                .isEqualTo(503);
    }
}
