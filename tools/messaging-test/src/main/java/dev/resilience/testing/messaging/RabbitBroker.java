package dev.resilience.testing.messaging;

import dev.resilience.testing.ThrowawayRabbit;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;

/** A RabbitMQ node. Each queue has a dead-letter queue, which shows what was rejected. */
public final class RabbitBroker implements Broker {
    private final AtomicInteger queues = new AtomicInteger();
    private final ThrowawayRabbit node;
    private final CachingConnectionFactory connections;
    private final RabbitAdmin admin;

    public RabbitBroker(String... settings) throws IOException {
        node = new ThrowawayRabbit(settings);
        connections = new CachingConnectionFactory("127.0.0.1", node.port());
        connections.setPublisherConfirmType(CachingConnectionFactory.ConfirmType.SIMPLE);
        admin = new RabbitAdmin(connections);
    }

    public ThrowawayRabbit node() {
        return node;
    }

    @Override
    public Map<String, Object> settings() {
        return Map.of(
                "spring.rabbitmq.host",
                "127.0.0.1",
                "spring.rabbitmq.port",
                node.port(),
                "spring.kafka.listener.auto-startup",
                false);
    }

    @Override
    public String create() {
        String name = "queue-" + queues.incrementAndGet();
        admin.declareQueue(QueueBuilder.durable(name + ".dead").build());
        admin.declareQueue(QueueBuilder.durable(name)
                .deadLetterExchange("")
                .deadLetterRoutingKey(name + ".dead")
                .build());
        return name;
    }

    @Override
    public void send(String queue, List<String> messages) {
        new RabbitTemplate(connections).invoke(template -> {
            messages.forEach(message -> template.convertAndSend("", queue, message));
            template.waitForConfirmsOrDie(30_000);
            return true;
        });
    }

    public long deadLetters(String queue) {
        return Objects.requireNonNull(admin.getQueueInfo(queue + ".dead")).getMessageCount();
    }

    @Override
    public void close() throws IOException {
        connections.destroy();
        node.close();
    }
}
