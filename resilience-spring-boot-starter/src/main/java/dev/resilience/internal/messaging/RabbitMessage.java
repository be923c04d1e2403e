package dev.resilience.internal.messaging;

import com.rabbitmq.client.Channel;
import dev.resilience.core.spi.Work;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.core.AcknowledgeMode;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;

/** A RabbitMQ message, or a batch, that a listener is processing. While it waits, it stays unacknowledged on its channel. */
final class RabbitMessage implements ReceivedMessage {
    /** A wait counts as short if this many of them fit in the consumer's wait budget. */
    private static final int SHORT_WAITS_PER_BUDGET = 10;

    private final AbstractMessageListenerContainer container;
    private final RabbitConsumerState state;
    private final List<Message> parts;
    private final boolean asynchronous;
    private final Set<Long> settledTags = ConcurrentHashMap.newKeySet(0);
    private volatile @Nullable Delivery delivery;
    private volatile long waited;

    RabbitMessage(AbstractMessageListenerContainer container, RabbitConsumerState state, List<Message> parts) {
        this.container = container;
        this.state = state;
        this.parts = parts;
        MessageListener listener = container.getMessageListener();
        this.asynchronous = listener != null && listener.isAsyncReplies();
    }

    /** Runs the listener, and gives it the channel to use. */
    void deliver(Deliveries deliveries, Function<Channel, Work> listener) throws Throwable {
        Delivery current = new Delivery(deliveries, this);
        delivery = current;
        boolean manual = container.getAcknowledgeMode().isManual();
        // A stopping container would still process all that it has prefetched, which at a guard's rate takes longer
        // than shutdown allows.
        boolean runs = (state.begin(this, parts, current.now()) && !(state.hasWaited() && isConsumerStopping()))
                || isSettled();
        Throwable error = runs
                ? current.run(listener.apply(manual && !asynchronous ? state.watchedChannel() : state.channel))
                : null;
        boolean returnsToBroker = !runs || current.isReturningToBroker();
        state.end(parts, returnsToBroker, current.now());
        if (!returnsToBroker) {
            if (error != null) {
                throw error;
            }
        } else if (!manual) {
            throw listenerFailure(cancellation("its consumer is stopping, or must not hold it any longer"));
        } else if (!runs || !asynchronous || error != null) {
            requeue();
        }
    }

    /** Under manual acknowledgement the container requeues nothing, except for a future that fails. */
    private void requeue() throws IOException {
        // A closed channel has requeued its messages, and Spring would open another, where the tags mean nothing.
        if (state.channel.isOpen()) {
            for (Message part : parts) {
                long tag = part.getMessageProperties().getDeliveryTag();
                if (settledTags.add(tag)) {
                    state.channel.basicNack(tag, false, true);
                }
            }
        }
    }

    /** Any other exception makes a simple container restart its consumer. */
    @SuppressWarnings("removal") // Its successor is not in Spring AMQP 3.
    private RuntimeException listenerFailure(Throwable cause) {
        return new org.springframework.amqp.rabbit.support.ListenerExecutionFailedException(
                "A guard delayed the listener", cause, parts.toArray(Message[]::new));
    }

    /** Records that the listener acknowledges or rejects a tag, and returns whether to pass that on to the broker. */
    boolean maySettle(long tag) {
        if (parts.stream().noneMatch(part -> part.getMessageProperties().getDeliveryTag() == tag)) {
            return true;
        }
        Delivery current = delivery;
        if (current != null && current.ignoresAcknowledgement()) {
            return false;
        }
        settledTags.add(tag);
        return true;
    }

    @Override
    public String describe() {
        return "A message from queue " + parts.get(0).getMessageProperties().getConsumerQueue()
                + " for RabbitMQ listener " + container.getListenerId();
    }

    @Override
    public boolean isConsumerStopping() {
        return !container.isActive() || !state.channel.isOpen();
    }

    /** After a short wait, the listener finishes, and the next message is requeued instead. */
    @Override
    public boolean isOverdue() {
        return state.isOverdue() && waited >= state.waitBudgetNanos / SHORT_WAITS_PER_BUDGET;
    }

    @Override
    public boolean isSettled() {
        return !settledTags.isEmpty() || container.getAcknowledgeMode() == AcknowledgeMode.NONE;
    }

    @Override
    public boolean outlivesListener() {
        return asynchronous;
    }

    @Override
    public Set<Delivery> waitingOnExecutor() {
        return state.waitingOnExecutor;
    }

    @Override
    public boolean isTransacted() {
        return container.isChannelTransacted();
    }

    @Override
    public long keepAliveIntervalNanos() {
        return state.waitBudgetNanos;
    }

    /** The client library sends heartbeats by itself. */
    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the consumer's thread writes it.
    public void keepAlive(long waitedNanos, boolean canReturnToBroker) {
        waited += waitedNanos;
        state.addWait(waitedNanos);
    }

    /** The cause makes the container requeue the message even if {@code default-requeue-rejected} is false. */
    @Override
    public CancellationException cancellation(String why) {
        CancellationException cancellation = new WaitCancelledException(why);
        cancellation.initCause(new ImmediateRequeueAmqpException(why));
        return cancellation;
    }

    @Override
    public boolean mayLoop() {
        return Boolean.TRUE.equals(parts.get(0).getMessageProperties().getRedelivered());
    }

    /**
     * By default, a failed message is requeued forever. If its listener has written, each delivery would repeat the
     * write.
     */
    @Override
    public Throwable forErrorHandler(Throwable error, boolean written, boolean waited) {
        return written && !isSettled()
                ? listenerFailure(new AmqpRejectAndDontRequeueException(
                        "The listener has already written, so its message is not requeued", true, error))
                : error;
    }
}
