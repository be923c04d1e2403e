package dev.resilience.benchmarks.calls;

import static dev.resilience.benchmarks.calls.Calls.expect;
import static dev.resilience.benchmarks.calls.Library.UNREACHED_RATE;

import io.github.bucket4j.Bucket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Bucket4j's local buckets. Those of keys are in a plain map, with no bound. */
final class Bucket4jCalls {
    private Bucket4jCalls() {}

    static Map<Workload, Supplier<Runnable>> all() {
        return Map.of(
                Workload.ADMIT,
                        () -> {
                            Bucket bucket = bucket(UNREACHED_RATE, Duration.ofSeconds(1));
                            return () -> expect(bucket.tryConsume(1));
                        },
                Workload.REFUSE,
                        () -> {
                            Bucket bucket = bucket(1, Duration.ofDays(1));
                            expect(bucket.tryConsume(1));
                            return () -> expect(!bucket.tryConsume(1));
                        },
                Workload.ONE_KEY, () -> keyed(1),
                Workload.MILLION_KEYS, () -> keyed(UserKeys.MILLION));
    }

    private static Bucket bucket(int count, Duration period) {
        return Bucket.builder()
                .addLimit(limit -> limit.capacity(count).refillGreedy(count, period))
                .build();
    }

    private static Runnable keyed(int keys) {
        Map<String, Bucket> buckets = new ConcurrentHashMap<>();
        return UserKeys.ask(
                keys,
                key -> buckets.computeIfAbsent(
                                key,
                                absent -> keys == 1
                                        ? bucket(UNREACHED_RATE, Duration.ofSeconds(1))
                                        : bucket(Library.PER_KEY, Duration.ofMinutes(1)))
                        .tryConsume(1));
    }
}
