package dev.resilience.internal.redis;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** One Redis and two instances, which all tests of a class share. */
abstract class TwoInstances {

    static RedisServer redis;
    static Instance one;
    static Instance two;

    @BeforeAll
    static void startInstances() {
        redis = new RedisServer();
        one = new Instance(redis.setting());
        two = new Instance(redis.setting());
        one.limit("first", "rate=1/d").tryAcquire(); // Redis caches the script.
        two.awaitSharing(2);
        one.awaitSharing(2);
    }

    @AfterAll
    static void stopInstances() {
        if (redis != null) {
            one.close();
            two.close();
            redis.close();
        }
    }
}
