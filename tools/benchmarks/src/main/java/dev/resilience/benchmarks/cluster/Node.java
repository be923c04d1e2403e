package dev.resilience.benchmarks.cluster;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Resilience;
import dev.resilience.core.reactor.ReactorGuard;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.AsyncBucketProxy;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.optimization.Optimization;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import reactor.core.publisher.Mono;

/** One instance of an application, with a Redis client, threads and a connection of its own. */
interface Node extends AutoCloseable {
    /** The interface through which a thread calls, and then waits for the result. */
    enum Caller {
        BLOCKING,
        LIMITER,
        FUTURE,
        MONO
    }

    /** A token bucket for each key, which holds {@code count} permits and refills them in the period. */
    Predicate<String> limit(String name, int count, Duration period, Caller caller);

    /** A count that rises whenever calls are decided without Redis. */
    default double faults() {
        return 0;
    }

    @Override
    void close();

    /** The starter with its default settings. Calls go through a guard, as those of an annotated method do. */
    final class Ours implements Node {
        final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        private final MeterRegistry meters = new SimpleMeterRegistry();

        Ours(Redis redis, String store) {
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource(
                            "benchmark", Map.of("spring.application.name", "shop", "resilience.store.type", store)));
            context.registerBean(
                    LettuceConnectionFactory.class, () -> new LettuceConnectionFactory("127.0.0.1", redis.port));
            context.register(ResilienceAutoConfiguration.class);
            context.refresh();
            context.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
        }

        @Override
        public double faults() {
            return Stream.of("resilience.redis.interruptions", "resilience.redis.errors")
                    .mapToDouble(name -> meters.get(name).functionCounter().count())
                    .sum();
        }

        @Override
        public Predicate<String> limit(String name, int count, Duration period, Caller caller) {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.define(
                    Kind.RATE_LIMIT,
                    name,
                    Map.of("rate", count + "/" + period.toSeconds() + "s", "per", "#key", "shared", true));
            Guard guard = resilience.guard(name);
            Limiter limiter = resilience.limiter(name);
            return switch (caller) {
                case BLOCKING -> key -> guard.key(key).call(() -> true, refusal -> false);
                case LIMITER -> key -> limiter.tryAcquire(key, 1);
                case FUTURE ->
                    key -> guard.key(key)
                            .callAsync(() -> CompletableFuture.completedFuture(true))
                            .join();
                case MONO ->
                    key -> Boolean.TRUE.equals(ReactorGuard.mono(guard.key(key), () -> Mono.just(true))
                            .block());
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
        private final StatefulRedisConnection<byte[], byte[]> connection;
        private final boolean batching;

        Bucket4j(Redis redis, boolean batching) {
            this.client = RedisClient.create("redis://127.0.0.1:" + redis.port);
            this.connection = client.connect(ByteArrayCodec.INSTANCE);
            this.batching = batching;
        }

        @Override
        public Predicate<String> limit(String name, int count, Duration period, Caller caller) {
            // A key that has expired costs it a further round trip, so its keys outlast the others' turns.
            var buckets = Bucket4jLettuce.casBasedBuilder(connection)
                    .expirationAfterWrite(
                            ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ofMinutes(1)))
                    .build();
            BucketConfiguration configuration = BucketConfiguration.builder()
                    .addLimit(limit -> limit.capacity(count).refillGreedy(count, period))
                    .build();
            Optimization optimization = batching ? Optimizations.batching() : Optimization.NONE_OPTIMIZED;
            Function<String, byte[]> id = key -> (name + key).getBytes(StandardCharsets.UTF_8);
            Function<String, Bucket> blocking = remembered(
                    key -> buckets.builder().withOptimization(optimization).build(id.apply(key), () -> configuration));
            Function<String, AsyncBucketProxy> async = remembered(key -> buckets.asAsync()
                    .builder()
                    .withOptimization(optimization)
                    .build(id.apply(key), () -> CompletableFuture.completedFuture(configuration)));
            return switch (caller) {
                case BLOCKING, LIMITER -> key -> blocking.apply(key).tryConsume(1);
                case FUTURE -> key -> async.apply(key).tryConsume(1).join();
                case MONO ->
                    key -> Boolean.TRUE.equals(
                            Mono.fromFuture(() -> async.apply(key).tryConsume(1))
                                    .block());
            };
        }

        private static <T> Function<String, T> remembered(Function<String, T> create) {
            Map<String, T> proxies = new ConcurrentHashMap<>();
            return key -> {
                T known = proxies.get(key);
                return known != null ? known : proxies.computeIfAbsent(key, create);
            };
        }

        @Override
        public void close() {
            client.shutdown();
        }
    }
}
