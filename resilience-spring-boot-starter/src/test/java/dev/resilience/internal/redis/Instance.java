package dev.resilience.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.fleet.FleetView;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One instance of an application named shop, on real time. Its budget is long, so that a busy machine is no outage. */
final class Instance implements AutoCloseable {
    final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

    final SimpleMeterRegistry meters = new SimpleMeterRegistry();

    @ImportAutoConfiguration({
        SslAutoConfiguration.class,
        DataRedisAutoConfiguration.class,
        ResilienceAutoConfiguration.class
    })
    static class Application {}

    Instance(String... properties) {
        TestPropertyValues.of("spring.application.name=shop", "resilience.redis.budget=10s")
                .and(properties)
                .applyTo(context);
        context.register(Application.class);
        context.refresh();
        context.getBean(RedisSupport.class).bindTo(meters);
    }

    Resilience resilience() {
        return context.getBean(Resilience.class);
    }

    /** Defines a shared limit, from settings such as {@code rate=5/d on-outage=deny}. */
    Limiter limit(String name, String settings) {
        Map<String, String> all = new HashMap<>(Map.of("shared", "true", "per", "#key"));
        for (String setting : settings.split(" ", -1)) {
            all.put(setting.substring(0, setting.indexOf('=')), setting.substring(setting.indexOf('=') + 1));
        }
        resilience().define(Kind.RATE_LIMIT, name, all);
        return resilience().limiter(name);
    }

    RedisSession session() {
        return context.getBean(RedisSupport.class).session();
    }

    void awaitSharing(int instances) {
        RedisServer.eventually(() -> session().outage() == null && session().instances() == instances);
    }

    String health() {
        return String.valueOf(context.getBean("resilienceHealthIndicator", HealthIndicator.class)
                .health()
                .getDetails()
                .get("redis"));
    }

    /** Waits until health matches the pattern, and checks that the meter agrees. */
    void awaitHealth(String pattern) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> {
                    assertThat(health()).matches("(?s)" + pattern);
                    assertThat(meters.get("resilience.redis.up").gauge().value())
                            .isEqualTo(pattern.equals("sharing") ? 1 : 0);
                });
    }

    JsonNode fleet() {
        return JsonMapper.shared().valueToTree(context.getBean(FleetView.class).describe(null));
    }

    ChangeService changes() {
        return context.getBean(ChangeService.class);
    }

    String setting(String key) {
        Engine.Address address = context.getBean(Engine.class).address(key);
        return address.owner().text(address.setting());
    }

    /** How many of these calls pass, when they go to each limiter in turn. */
    static long admitted(int calls, String key, Limiter... limiters) {
        return IntStream.range(0, calls)
                .filter(i -> limiters[i % limiters.length].tryAcquire(key, 1))
                .count();
    }

    @Override
    public void close() {
        context.close();
    }
}
