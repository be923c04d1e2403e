package dev.resilience.internal.messaging;

import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.support.Acknowledgment;

/** The consumers of one Kafka container, each on a thread of its own, and the settings that they share. */
final class KafkaConsumers {
    /**
     * A waiting consumer polls this many times per {@code max.poll.interval.ms}, which leaves most of that time for the
     * listener's work.
     */
    private static final int POLLS_PER_INTERVAL = 10;

    private static final ThreadLocal<@Nullable KafkaConsumerState> STATES = new ThreadLocal<>();

    private final AbstractMessageListenerContainer<?, ?> container;
    private final ConsumerFactory<?, ?> factory;
    private final Deliveries deliveries;

    KafkaConsumers(
            AbstractMessageListenerContainer<?, ?> container, ConsumerFactory<?, ?> factory, Deliveries deliveries) {
        this.container = container;
        this.deliveries = deliveries;
        this.factory = factory;
    }

    /** Runs the listener, and gives it the acknowledgement to use. */
    void deliver(
            Iterable<? extends ConsumerRecord<?, ?>> records,
            @Nullable Acknowledgment acknowledgment,
            @Nullable Consumer<?, ?> consumer,
            java.util.function.Consumer<@Nullable Acknowledgment> listener) {
        if (consumer == null || !records.iterator().hasNext()) {
            listener.accept(acknowledgment);
            return;
        }
        KafkaConsumerState state = STATES.get();
        if (state == null || !state.isFor(consumer)) {
            state = new KafkaConsumerState(consumer, pollIntervalNanos(), commitsOnPoll());
            STATES.set(state);
        }
        new KafkaMessage(this, state, records.iterator().next(), acknowledgment).deliver(deliveries, listener);
    }

    /** Whether the listener that has just failed on this thread did so only to return its records to the broker. */
    boolean isReturningToBroker() {
        KafkaConsumerState state = STATES.get();
        return state != null && state.returningToBroker;
    }

    boolean isRunning() {
        return container.isRunning();
    }

    String listenerId() {
        return String.valueOf(container.getListenerId());
    }

    @SuppressWarnings("removal")
    boolean isTransacted() {
        ContainerProperties properties = container.getContainerProperties();
        return properties.getKafkaAwareTransactionManager() != null || properties.getTransactionManager() != null;
    }

    private long pollIntervalNanos() {
        String key = ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG;
        String millis = setting(key, ConsumerConfig.configDef().defaultValues().get(key));
        return TimeUnit.MILLISECONDS.toNanos(Long.parseLong(millis)) / POLLS_PER_INTERVAL;
    }

    /** Spring turns auto-commit off unless the application sets it. */
    private boolean commitsOnPoll() {
        return Boolean.parseBoolean(setting(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false));
    }

    private String setting(String key, @Nullable Object defaultValue) {
        Properties overrides = container.getContainerProperties().getKafkaConsumerProperties();
        Object value = overrides.containsKey(key) ? overrides.get(key) : overrides.getProperty(key);
        if (value == null) {
            value = factory.getConfigurationProperties().get(key);
        }
        return String.valueOf(value == null ? defaultValue : value).strip();
    }
}
