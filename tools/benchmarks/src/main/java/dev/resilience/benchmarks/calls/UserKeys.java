package dev.resilience.benchmarks.calls;

import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Asks a limiter for keys in random order, after it has seen each of them once. */
final class UserKeys {
    static final int MILLION = 1_000_000;

    private UserKeys() {}

    static Runnable ask(int count, Predicate<String> limiter) {
        String[] keys =
                IntStream.range(0, count).mapToObj(user -> "user:" + user).toArray(String[]::new);
        for (String key : keys) {
            Calls.expect(limiter.test(key));
        }
        return () -> Calls.expect(limiter.test(keys[ThreadLocalRandom.current().nextInt(count)]));
    }
}
