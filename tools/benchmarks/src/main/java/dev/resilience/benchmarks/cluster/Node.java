package dev.resilience.benchmarks.cluster;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.Resilience;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** One instance of an application, with a Redis client, threads and a connection of its own. */
interface Node extends AutoCloseable {
    /** A token bucket for each key, which holds {@code count} permits and refills them in the period. */
    Predicate<String> limit(String name, int count, Duration period);

    @Override
    void close();

    /** The starter with its default settings. Calls go through a guard, as those of an annotated method do. */
    final class Ours implements Node {
        final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

        Ours(Redis redis, String store) {
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource(
                            "benchmark", Map.of("spring.application.name", "shop", "resilience.store.type", store)));
            context.registerBean(
                    LettuceConnectionFactory.class, () -> new LettuceConnectionFactory("127.0.0.1", redis.port));
            context.register(ResilienceAutoConfiguration.class);
            context.refresh();
        }

        @Override
        public Predicate<String> limit(String name, int count, Duration period) {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.define(
                    Kind.RATE_LIMIT,
                    name,
                    Map.of("rate", count + "/" + period.toSeconds() + "s", "per", "#key", "shared", true));
            Guard guard = resilience.guard(name);
            return key -> {
                try {
                    return guard.key(key).call(() -> true);
                } catch (RateLimitedException refused) {
                    return false;
                }
            };
        }

        @Override
        public void close() {
            context.close();
        }
    }

    /** Batching merges an instance's concurrent calls on a key. It is Bucket4j's one optimization that stays exact. */
    final class Bucket4j implements Node {
        private final RedisClient client;
        private final boolean batching;

        Bucket4j(Redis redis, boolean batching) {
            this.client = RedisClient.create("redis://127.0.0.1:" + redis.port);
            this.batching = batching;
        }

        @Override
        public Predicate<String> limit(String name, int count, Duration period) {
            var buckets = Bucket4jLettuce.casBasedBuilder(client)
                    .expirationAfterWrite(
                            ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ofSeconds(1)))
                    .build();
            BucketConfiguration configuration = BucketConfiguration.builder()
                    .addLimit(limit -> limit.capacity(count).refillGreedy(count, period))
                    .build();
            Map<String, Bucket> proxies = new ConcurrentHashMap<>();
            return key -> proxies.computeIfAbsent(
                            key,
                            absent -> (batching
                                            ? buckets.builder().withOptimization(Optimizations.batching())
                                            : buckets.builder())
                                    .build((name + key).getBytes(StandardCharsets.UTF_8), () -> configuration))
                    .tryConsume(1);
        }

        @Override
        public void close() {
            client.shutdown();
        }
    }
}
