package dev.resilience.internal.sql;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;

/**
 * The settings under {@code resilience.database}.
 *
 * @param commitWait how long after the deadline a caller still waits for the reply to a write's commit
 */
public record DatabaseSettings(@Setting("5s") Duration commitWait) {
    public DatabaseSettings {
        new Checks().positive("commit-wait", commitWait).done();
    }
}
