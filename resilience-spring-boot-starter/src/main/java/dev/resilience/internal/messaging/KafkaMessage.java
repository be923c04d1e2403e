package dev.resilience.internal.messaging;

import dev.resilience.internal.messaging.KafkaConsumerState.Rejection;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.ReflectionUtils;

/**
 * A Kafka record, or a batch, that a listener is processing. While it waits, its consumer keeps polling but fetches
 * nothing.
 */
final class KafkaMessage implements ReceivedMessage {
    /** How often a waiting consumer polls if it can, because a rebalance blocks the whole group until its next poll. */
    private static final long FREQUENT_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final KafkaConsumers consumers;
    private final KafkaConsumerState state;
    private final ConsumerRecord<?, ?> first;
    private final @Nullable Acknowledgment acknowledgment;
    private final Thread consumerThread = Thread.currentThread();
    private long waited;
    private boolean costlyToRepeat;
    private volatile boolean overdue;
    private volatile boolean settled;

    KafkaMessage(
            KafkaConsumers consumers,
            KafkaConsumerState state,
            ConsumerRecord<?, ?> first,
            @Nullable Acknowledgment acknowledgment) {
        this.consumers = consumers;
        this.state = state;
        this.first = first;
        this.acknowledgment = acknowledgment;
    }

    void deliver(Deliveries deliveries, Consumer<@Nullable Acknowledgment> listener) {
        state.returningToBroker = false;
        // A stopping container would still process all records of its last poll, which at a guard's rate takes longer
        // than shutdown allows.
        if (state.rebalanced || state.mustReturnToPoll() || (state.hasWaited && isConsumerStopping())) {
            throw returnToBroker();
        }
        Rejection earlier = state.rejection;
        if (earlier != null
                && earlier.offset() == first.offset()
                && earlier.partition().equals(partition())
                && deliveries.now() - earlier.until() < 0) {
            ReflectionUtils.rethrowRuntimeException(earlier.error());
        }
        state.rejection = null;
        Delivery delivery = new Delivery(deliveries, this);
        Throwable error = delivery.run(call -> {
            listener.accept(acknowledgment == null ? null : new WatchedAcknowledgment(acknowledgment, delivery));
            return null;
        });
        if (delivery.isReturningToBroker()) {
            throw returnToBroker();
        }
        if (error != null) {
            if (costlyToRepeat) {
                long until =
                        delivery.now() + deliveries.settings().maxKeyedWait().toNanos();
                state.rejection = new Rejection(partition(), first.offset(), error, until);
            }
            ReflectionUtils.rethrowRuntimeException(error);
        }
    }

    private RuntimeException returnToBroker() {
        state.returningToBroker = true;
        state.rebalanced = false;
        state.waitedSincePoll = 0;
        return cancellation("its consumer is stopping, or must poll again");
    }

    private TopicPartition partition() {
        return new TopicPartition(first.topic(), first.partition());
    }

    @Override
    public String describe() {
        return "Record " + partition() + "@" + first.offset() + " of Kafka listener " + consumers.listenerId();
    }

    @Override
    public boolean isConsumerStopping() {
        return !consumers.isRunning();
    }

    @Override
    public boolean isOverdue() {
        return overdue;
    }

    @Override
    public boolean isSettled() {
        return settled;
    }

    @Override
    public boolean outlivesListener() {
        return acknowledgment != null && !settled;
    }

    @Override
    public Set<Delivery> waitingOnExecutor() {
        return state.waitingOnExecutor;
    }

    @Override
    public boolean isTransacted() {
        return consumers.isTransacted();
    }

    @Override
    public long keepAliveIntervalNanos() {
        return state.pollIntervalNanos;
    }

    @Override
    public void keepAlive(long waitedNanos, boolean canReturnToBroker) {
        waited += waitedNanos;
        state.waitedSincePoll += waitedNanos;
        state.hasWaited = true;
        if (state.commitsOnPoll) {
            // After a short wait, the listener finishes, and the next record is returned to the broker instead.
            overdue |= waited >= state.pollIntervalNanos;
        } else if (state.waitedSincePoll
                >= Math.min(state.pollIntervalNanos, canReturnToBroker ? FREQUENT_POLL_NANOS : Long.MAX_VALUE)) {
            // If the listener has written, poll as late as possible, because a rebalance would deliver the record
            // again.
            state.pollPaused();
        }
        overdue |= state.rebalanced || (isTransacted() && waited > Delivery.MAX_WAIT_IN_TRANSACTION_NANOS);
    }

    /**
     * The default error handler delivers a record ten times. Each of them gets this error, without another write or
     * wait.
     */
    @Override
    public Throwable forErrorHandler(Throwable error, boolean written, boolean hasWaited) {
        if (Thread.currentThread().equals(consumerThread)) {
            costlyToRepeat = written || hasWaited;
        }
        return error;
    }

    private final class WatchedAcknowledgment implements Acknowledgment {
        private final Acknowledgment delegate;
        private final Delivery delivery;

        WatchedAcknowledgment(Acknowledgment delegate, Delivery delivery) {
            this.delegate = delegate;
            this.delivery = delivery;
        }

        private void settle(Runnable how) {
            if (!delivery.ignoresAcknowledgement()) {
                settled = true;
                delivery.closeIfDone();
                how.run();
            }
        }

        @Override
        public void acknowledge() {
            settle(delegate::acknowledge);
        }

        @Override
        public void acknowledge(int index) {
            settle(() -> delegate.acknowledge(index));
        }

        @Override
        public void nack(Duration sleep) {
            settle(() -> delegate.nack(sleep));
        }

        @Override
        public void nack(int index, Duration sleep) {
            settle(() -> delegate.nack(index, sleep));
        }

        @Override
        public boolean isOutOfOrderCommit() {
            return delegate.isOutOfOrderCommit();
        }
    }
}
