package dev.resilience.internal.redis;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;

/**
 * The settings under {@code resilience.redis}. The connection itself is the application's.
 *
 * @param budget how long a call waits for Redis before {@code on-outage} decides it
 */
public record RedisSettings(@Setting("50ms") Duration budget) {
    public RedisSettings {
        new Checks().positive("budget", budget).done();
    }
}
