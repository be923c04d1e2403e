package dev.resilience.internal.messaging;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** What one Kafka consumer remembers from one record to the next. Only its own thread uses it. */
final class KafkaConsumerState {
    /**
     * A record that went to the error handler. Until the given time, a redelivery gets the same error without calling
     * the listener.
     */
    record Rejection(TopicPartition partition, long offset, Throwable error, long until) {}

    final long pollIntervalNanos;
    final boolean commitsOnPoll;

    /** This is the only field that other threads use too. */
    final Set<Delivery> waitingOnExecutor = ConcurrentHashMap.newKeySet(0);

    /** Weak, because a pooled thread keeps this state after its consumer is closed. */
    private final WeakReference<Consumer<?, ?>> consumer;

    long waitedSincePoll;
    boolean hasWaited;

    /**
     * Whether a rebalance has happened, so that the container's remaining records may now belong to another consumer.
     */
    boolean rebalanced;

    boolean returningToBroker;

    @Nullable
    Rejection rejection;

    KafkaConsumerState(Consumer<?, ?> consumer, long pollIntervalNanos, boolean commitsOnPoll) {
        this.consumer = new WeakReference<>(consumer);
        this.pollIntervalNanos = pollIntervalNanos;
        this.commitsOnPoll = commitsOnPoll;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isFor(Consumer<?, ?> other) {
        return consumer.get() == other;
    }

    /** With auto-commit, a poll from inside the listener would commit records that it has not seen. */
    boolean mustReturnToPoll() {
        return commitsOnPoll && waitedSincePoll >= pollIntervalNanos;
    }

    /** Polls with all partitions paused, which keeps the consumer in its group and fetches nothing. */
    void pollPaused() {
        Consumer<?, ?> kafkaConsumer = Objects.requireNonNull(consumer.get());
        Set<TopicPartition> assigned = new HashSet<>(kafkaConsumer.assignment());
        Set<TopicPartition> toResume = new HashSet<>(assigned);
        toResume.removeAll(kafkaConsumer.paused());
        kafkaConsumer.pause(toResume);
        try {
            ConsumerRecords<?, ?> ofNewPartitions = kafkaConsumer.poll(Duration.ZERO);
            for (TopicPartition partition : ofNewPartitions.partitions()) {
                kafkaConsumer.seek(
                        partition, ofNewPartitions.records(partition).get(0).offset());
            }
            waitedSincePoll = 0;
        } catch (WakeupException acknowledged) {
            // The container wakes its consumer for an acknowledgement from another thread. The next step polls again.
        } finally {
            // A partition that was revoked and assigned again is no longer paused.
            rebalanced |= !kafkaConsumer.paused().containsAll(assigned);
            toResume.retainAll(kafkaConsumer.assignment());
            kafkaConsumer.resume(toResume);
        }
    }
}
