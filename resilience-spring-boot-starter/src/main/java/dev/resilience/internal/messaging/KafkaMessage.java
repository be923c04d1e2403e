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
    /** A rebalance that another consumer starts blocks the whole group until our next poll. */
    private static final long PROMPT_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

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
        state.goingBack = false;
        // A stopping container would still work through its whole poll, which at a guard's pace outlasts shutdown.
        if (state.rebalanced || state.mustReturnToPoll() || (state.hasWaited && isConsumerStopping())) {
            throw sendBack();
        }
        Rejection earlier = state.rejection;
        if (earlier != null
                && earlier.offset() == first.offset()
                && earlier.partition().equals(partition())
                && deliveries.engine().time().nanos() - earlier.until() < 0) {
            ReflectionUtils.rethrowRuntimeException(earlier.error());
        }
        state.rejection = null;
        Delivery delivery = new Delivery(deliveries, this);
        Throwable error = delivery.run(call -> {
            listener.accept(acknowledgment == null ? null : new WatchedAcknowledgment(acknowledgment, delivery));
            return null;
        });
        if (delivery.isGoingBack()) {
            throw sendBack();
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

    private RuntimeException sendBack() {
        state.goingBack = true;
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
    public Set<Delivery> detachedWaiters() {
        return state.detachedWaiters;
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
    public void keepAlive(long waitedNanos, boolean canGoBack) {
        waited += waitedNanos;
        state.waitedSincePoll += waitedNanos;
        state.hasWaited = true;
        if (state.commitsOnPoll) {
            // After a short wait the listener finishes, and the next record goes back in its place.
            overdue |= waited >= state.pollIntervalNanos;
        } else if (state.waitedSincePoll
                >= Math.min(state.pollIntervalNanos, canGoBack ? PROMPT_POLL_NANOS : Long.MAX_VALUE)) {
            // A record that has written polls as late as it can, because a rebalance would deliver it again.
            state.pollPaused();
        }
        overdue |= state.rebalanced || (isTransacted() && waited > Delivery.MAX_WAIT_IN_TRANSACTION_NANOS);
    }

    /** The default handler tries ten times. It gets this error each time, with no second write or wait. */
    @Override
    public Throwable forErrorHandler(Throwable error, boolean written, boolean hasWaited) {
        if (Thread.currentThread().equals(consumerThread)) {
            costlyToRepeat = written || hasWaited;
        }
        return error;
    }

    private final class WatchedAcknowledgment implements Acknowledgment {
        private final Acknowledgment own;
        private final Delivery delivery;

        WatchedAcknowledgment(Acknowledgment own, Delivery delivery) {
            this.own = own;
            this.delivery = delivery;
        }

        private void settle(Runnable how) {
            if (!delivery.ignoresAcknowledgement()) {
                settled = true;
                delivery.closeIfOver();
                how.run();
            }
        }

        @Override
        public void acknowledge() {
            settle(own::acknowledge);
        }

        @Override
        public void acknowledge(int index) {
            settle(() -> own.acknowledge(index));
        }

        @Override
        public void nack(Duration sleep) {
            settle(() -> own.nack(sleep));
        }

        @Override
        public void nack(int index, Duration sleep) {
            settle(() -> own.nack(index, sleep));
        }

        @Override
        public boolean isOutOfOrderCommit() {
            return own.isOutOfOrderCommit();
        }
    }
}
