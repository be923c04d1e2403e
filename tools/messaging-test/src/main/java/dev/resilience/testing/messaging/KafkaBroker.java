package dev.resilience.testing.messaging;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;

/** Spring's embedded Kafka broker. */
public final class KafkaBroker implements Broker {
    private final EmbeddedKafkaKraftBroker broker = new EmbeddedKafkaKraftBroker(1, 1);
    private final AtomicInteger topics = new AtomicInteger();
    private final Producer<String, String> producer;

    public KafkaBroker() {
        broker.brokerProperties(Map.of(
                "group.initial.rebalance.delay.ms", "0",
                "offsets.topic.num.partitions", "1",
                "transaction.state.log.num.partitions", "1",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1"));
        broker.afterPropertiesSet();
        producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", address(), "max.in.flight.requests.per.connection", 1),
                new StringSerializer(),
                new StringSerializer());
    }

    public String address() {
        return broker.getBrokersAsString();
    }

    @Override
    public Map<String, Object> settings() {
        return Map.of(
                "spring.kafka.bootstrap-servers", address(),
                "spring.kafka.consumer.group-id", "${destination}",
                "spring.kafka.consumer.auto-offset-reset", "earliest",
                "spring.kafka.consumer.fetch-max-wait", "50ms",
                "spring.rabbitmq.listener.simple.auto-startup", false);
    }

    @Override
    public String create() {
        return create(1);
    }

    public String create(int partitions) {
        String name = "topic-" + topics.incrementAndGet();
        broker.addTopics(new NewTopic(name, partitions, (short) 1));
        return name;
    }

    /** The messages go to the topic's partitions in turn. */
    @Override
    public void send(String topic, List<String> messages) {
        int partitions = producer.partitionsFor(topic).size();
        for (int i = 0; i < messages.size(); i++) {
            var unused = producer.send(new ProducerRecord<>(topic, i % partitions, null, messages.get(i)));
        }
        producer.flush();
    }

    @Override
    public void close() {
        producer.close();
        broker.destroy();
    }
}
