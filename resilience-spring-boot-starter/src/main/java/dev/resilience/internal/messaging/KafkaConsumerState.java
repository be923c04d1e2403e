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
    /** A record that went to the error handler, and that the listener must not get again before that time. */
    record Rejection(TopicPartition partition, long offset, Throwable error, long until) {}

    final long pollIntervalNanos;
    final boolean commitsOnPoll;

    /** The one part that other threads use too. */
    final Set<Delivery> detachedWaiters = ConcurrentHashMap.newKeySet(0);

    /** Weak, because a pooled thread keeps this state after its consumer is closed. */
    private final WeakReference<Consumer<?, ?>> consumer;

    long waitedSincePoll;
    boolean hasWaited;

    /** The records that the container still holds from its last poll may belong to another consumer by now. */
    boolean rebalanced;

    boolean goingBack;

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
        Consumer<?, ?> own = Objects.requireNonNull(consumer.get());
        Set<TopicPartition> assigned = new HashSet<>(own.assignment());
        Set<TopicPartition> toResume = new HashSet<>(assigned);
        toResume.removeAll(own.paused());
        own.pause(toResume);
        try {
            ConsumerRecords<?, ?> ofNewPartitions = own.poll(Duration.ZERO);
            for (TopicPartition partition : ofNewPartitions.partitions()) {
                own.seek(partition, ofNewPartitions.records(partition).get(0).offset());
            }
            waitedSincePoll = 0;
        } catch (WakeupException acknowledged) {
            // The container wakes its consumer for an acknowledgement from another thread. The next step polls again.
        } finally {
            // A partition that was revoked and assigned again is no longer paused.
            rebalanced |= !own.paused().containsAll(assigned);
            toResume.retainAll(own.assignment());
            own.resume(toResume);
        }
    }
}
