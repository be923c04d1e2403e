package dev.resilience.internal.messaging;

import com.rabbitmq.client.Channel;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.aop.framework.ProxyFactory;

/**
 * What one RabbitMQ consumer remembers from one message to the next.
 *
 * <p>The broker's {@code consumer_timeout} also runs for the messages that are prefetched behind a waiting one. So
 * waits are added up for as long as the consumer is busy. When they reach their share of the timeout, the consumer
 * requeues one message after another, which keeps their order. It stops when one of those is redelivered.
 */
final class RabbitConsumerState {
    /**
     * Waits may use the timeout divided by this number. The rest is for the listener's work on the prefetched messages.
     */
    private static final int WAITS_PER_TIMEOUT = 3;

    /** A gap this long between two messages shows that none was prefetched. */
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** AMQP's largest prefetch count. */
    private static final int MAX_PREFETCH = 65_535;

    private static final Set<String> SETTLING_METHODS = Set.of("basicAck", "basicNack", "basicReject");

    final Channel channel;
    final long waitBudgetNanos;
    final Set<Delivery> waitingOnExecutor = ConcurrentHashMap.newKeySet(0);
    private final Set<Integer> requeued = new HashSet<>();
    private volatile long waited;
    private boolean hasWaited;
    private long lastEndedAt;
    private @Nullable Channel watched;
    private volatile @Nullable RabbitMessage current;

    RabbitConsumerState(Channel channel, Duration consumerTimeout) {
        this.channel = channel;
        this.waitBudgetNanos = consumerTimeout.toNanos() / WAITS_PER_TIMEOUT;
    }

    /** Returns false if the message was prefetched too long ago, and must be requeued. */
    synchronized boolean begin(RabbitMessage message, List<Message> parts, long now) {
        current = message;
        if (now - lastEndedAt > IDLE_NANOS || requeued.size() >= MAX_PREFETCH || isRedeliveryOfRequeued(parts)) {
            waited = 0;
            requeued.clear();
        }
        return !isOverdue();
    }

    private boolean isRedeliveryOfRequeued(List<Message> parts) {
        return !requeued.isEmpty()
                && parts.stream()
                        .anyMatch(part ->
                                Boolean.TRUE.equals(part.getMessageProperties().getRedelivered())
                                        && requeued.contains(fingerprint(part)));
    }

    synchronized void end(List<Message> parts, boolean returnsToBroker, long now) {
        current = null;
        lastEndedAt = now;
        if (returnsToBroker && isOverdue()) {
            parts.forEach(part -> requeued.add(fingerprint(part)));
        }
    }

    private static int fingerprint(Message message) {
        return Objects.hash(
                Arrays.hashCode(message.getBody()),
                message.getMessageProperties().getMessageId());
    }

    synchronized void addWait(long nanos) {
        waited += nanos;
        hasWaited = true;
    }

    synchronized boolean hasWaited() {
        return hasWaited;
    }

    boolean isOverdue() {
        return waited >= waitBudgetNanos;
    }

    /**
     * The channel for a listener that acknowledges manually. It reports each acknowledgement to the current message.
     */
    synchronized Channel watchedChannel() {
        if (watched == null) {
            ProxyFactory proxy = new ProxyFactory(channel);
            proxy.addAdvice((MethodInterceptor) invocation -> {
                RabbitMessage message = current;
                boolean ignored = message != null
                        && SETTLING_METHODS.contains(invocation.getMethod().getName())
                        && invocation.getArguments()[0] instanceof Long tag
                        && !message.maySettle(tag);
                return ignored ? null : invocation.proceed();
            });
            watched = (Channel) proxy.getProxy(RabbitConsumerState.class.getClassLoader());
        }
        return watched;
    }
}
