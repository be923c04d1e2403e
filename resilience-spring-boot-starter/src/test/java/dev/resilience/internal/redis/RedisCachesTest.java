package dev.resilience.internal.redis;

import dev.resilience.internal.cache.CachesContract;
import org.junit.jupiter.api.AfterAll;
import org.springframework.cache.CacheManager;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

class RedisCachesTest extends CachesContract {
    private RedisServer server;
    private LettuceConnectionFactory connections;

    @Override
    protected CacheManager newManager() {
        server = new RedisServer();
        connections = new LettuceConnectionFactory("127.0.0.1", server.port);
        connections.start();
        return RedisCacheManager.create(connections);
    }

    @AfterAll
    void stopRedis() {
        if (server != null) {
            connections.destroy();
            server.close();
        }
    }
}
