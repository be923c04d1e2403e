package dev.resilience.internal.messaging;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;

/**
 * The settings under {@code resilience.messaging}.
 *
 * @param maxKeyedWait how long a message waits for a guard that has {@code per}, before it goes to the error handler
 * @param consumerTimeout RabbitMQ's {@code consumer_timeout}, which a client cannot read
 */
public record MessagingSettings(
        @Setting("1m") Duration maxKeyedWait,
        @Setting("30m") Duration consumerTimeout) {
    public MessagingSettings {
        new Checks()
                .positive("max-keyed-wait", maxKeyedWait)
                .positive("consumer-timeout", consumerTimeout)
                .done();
    }
}
