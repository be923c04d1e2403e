package dev.resilience.internal.messaging;

import com.rabbitmq.client.Channel;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.aop.ProxyMethodInvocation;

/** The advice around one RabbitMQ container's listener. It keeps a consumer's state for each open channel. */
final class RabbitConsumers implements MethodInterceptor {
    private final AbstractMessageListenerContainer container;
    private final Deliveries deliveries;
    private final Map<Channel, RabbitConsumerState> states = new ConcurrentHashMap<>();

    RabbitConsumers(AbstractMessageListenerContainer container, Deliveries deliveries) {
        this.container = container;
        this.deliveries = deliveries;
    }

    /** The container calls it with a channel, and a message or a list of them. */
    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Channel channel = (Channel) Objects.requireNonNull(invocation.getArguments()[0]);
        Object data = Objects.requireNonNull(invocation.getArguments()[1]);
        List<Message> messages = data instanceof Message one ? List.of(one) : (List<Message>) data;
        if (messages.isEmpty()) {
            return invocation.proceed();
        }
        new RabbitMessage(container, stateOf(channel), messages)
                .deliver(
                        deliveries,
                        given -> call -> ((ProxyMethodInvocation) invocation)
                                .invocableClone(given, data)
                                .proceed());
        return null;
    }

    private RabbitConsumerState stateOf(Channel channel) {
        RabbitConsumerState state = states.get(channel);
        if (state == null) {
            states.keySet().removeIf(each -> !each.isOpen());
            state = new RabbitConsumerState(channel, deliveries.settings().consumerTimeout());
            states.put(channel, state);
        }
        return state;
    }
}
