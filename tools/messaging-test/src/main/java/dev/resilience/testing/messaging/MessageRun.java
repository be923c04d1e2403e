package dev.resilience.testing.messaging;

import static org.awaitility.Awaitility.await;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Event;
import dev.resilience.core.Resilience;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.amqp.rabbit.annotation.EnableRabbit;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.listener.AsyncConsumerStartedEvent;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;

/**
 * Sends numbered messages to a listener with Spring's default error handling. A limit paces it all the time. At two
 * places that the seed picks, its dependency fails and opens a breaker, and its feature is switched off.
 *
 * @param pause how long the dependency stays down once its breaker is open, and how long the feature is off
 * @param maxPollInterval Kafka's {@code max.poll.interval.ms}; choose it shorter than the pause
 */
public record MessageRun(int messages, int perSecond, Duration pause, Duration maxPollInterval, long seed) {
    /**
     * What became of the messages.
     *
     * @param rejoins how often Kafka assigned the partition, or RabbitMQ's consumer started, after the first time
     * @param cpuWhileOpen the share of one core that the application's threads used while the dependency was down
     */
    public record Result(
            int lost,
            int repeated,
            int outOfOrder,
            int rejoins,
            int breakerOpenings,
            double cpuWhileOpen,
            double cpuWhileOff,
            Duration took) {}

    public Result on(Broker broker) throws InterruptedException {
        Random random = new Random(seed);
        int quarter = messages / 4;
        Trace trace = new Trace(quarter + random.nextInt(quarter / 2), 2 * quarter + random.nextInt(quarter));
        String destination = broker.create();
        broker.send(
                destination,
                IntStream.range(0, messages).mapToObj(String::valueOf).toList());
        Set<Long> otherThreads = threads();
        try (ConfigurableApplicationContext application = start(broker, destination, trace)) {
            long start = System.nanoTime();
            Resilience resilience = application.getBean(Resilience.class);
            reach(trace.opened);
            double cpuWhileOpen = cpuDuringPause(otherThreads);
            trace.recovered = true;
            reach(trace.switchedOff);
            double cpuWhileOff = cpuDuringPause(otherThreads);
            resilience.reset("features.orders.state");
            await().atMost(patience()).until(() -> trace.handled.contains(messages - 1));
            Duration took = Duration.ofNanos(System.nanoTime() - start);
            Thread.sleep(1000); // RabbitMQ may deliver a message that failed after the last one.
            List<Integer> handled = List.copyOf(trace.handled);
            int distinct = new HashSet<>(handled).size();
            return new Result(
                    messages - distinct,
                    handled.size() - distinct,
                    (int) IntStream.range(1, handled.size())
                            .filter(i -> handled.get(i) < handled.get(i - 1))
                            .count(),
                    trace.joins.get() - 1,
                    trace.openings.get(),
                    cpuWhileOpen,
                    cpuWhileOff,
                    took);
        }
    }

    private Duration patience() {
        return Duration.ofSeconds(60 + messages / perSecond);
    }

    private void reach(CountDownLatch place) throws InterruptedException {
        if (!place.await(patience().toSeconds(), TimeUnit.SECONDS)) {
            throw new IllegalStateException("The listener has stopped short");
        }
    }

    private ConfigurableApplicationContext start(Broker broker, String destination, Trace trace) {
        Map<String, Object> settings = new HashMap<>(broker.settings());
        settings.put("destination", destination);
        settings.put("max-poll-millis", maxPollInterval.toMillis());
        settings.put("resilience.rate-limits.orders.rate", perSecond + "/s");
        settings.put("resilience.circuit-breakers.stock.open-for", pause.toMillis() / 4 + "ms");
        return new SpringApplicationBuilder(
                        Application.class,
                        Orders.class,
                        Stock.class,
                        broker instanceof KafkaBroker ? KafkaClient.class : RabbitClient.class)
                .web(WebApplicationType.NONE)
                .properties(settings)
                .initializers((ConfigurableApplicationContext context) ->
                        context.getBeanFactory().registerSingleton("trace", trace))
                .listeners((ApplicationListener<ApplicationEvent>) event -> {
                    if (event instanceof AsyncConsumerStartedEvent) {
                        trace.joins.incrementAndGet();
                    }
                })
                .run();
    }

    /** Kafka's broker is in this process, so only the threads that came after it count. */
    private double cpuDuringPause(Set<Long> otherThreads) throws InterruptedException {
        ThreadMXBean cpu = ManagementFactory.getThreadMXBean();
        Map<Long, Long> before = threads().stream().collect(Collectors.toMap(id -> id, cpu::getThreadCpuTime));
        long start = System.nanoTime();
        Thread.sleep(pause.toMillis());
        long used = threads().stream()
                .filter(id -> !otherThreads.contains(id))
                .mapToLong(id -> Math.max(0, cpu.getThreadCpuTime(id) - before.getOrDefault(id, 0L)))
                .sum();
        return (double) used / (System.nanoTime() - start);
    }

    private static Set<Long> threads() {
        return LongStream.of(ManagementFactory.getThreadMXBean().getAllThreadIds())
                .boxed()
                .collect(Collectors.toSet());
    }

    static final class Trace {
        final List<Integer> handled = Collections.synchronizedList(new ArrayList<>());
        final CountDownLatch opened = new CountDownLatch(1);
        final CountDownLatch switchedOff = new CountDownLatch(1);
        final AtomicInteger joins = new AtomicInteger();
        final AtomicInteger openings = new AtomicInteger();
        final int outageAt;
        final int switchAt;
        volatile boolean recovered;

        Trace(int outageAt, int switchAt) {
            this.outageAt = outageAt;
            this.switchAt = switchAt;
        }
    }

    static class Orders {
        private final Stock stock;
        private final Trace trace;
        private final Resilience resilience;

        Orders(Stock stock, Trace trace, Resilience resilience) {
            this.stock = stock;
            this.trace = trace;
            this.resilience = resilience;
        }

        @KafkaListener(topics = "${destination}", groupId = "${destination}")
        @RabbitListener(queues = "${destination}")
        @Degradable(name = "orders")
        @RateLimited(name = "orders")
        public void onOrder(String text) {
            int order = Integer.parseInt(text);
            stock.reserve(order);
            trace.handled.add(order);
            if (order == trace.switchAt) {
                resilience.change("features.orders.state", "off");
                trace.switchedOff.countDown();
            }
        }
    }

    static class Stock {
        private final Trace trace;

        Stock(Trace trace) {
            this.trace = trace;
        }

        /** It opens after five failures, within the ten deliveries that Kafka's default handler gives a failure. */
        @CircuitBreaker(name = "stock", window = "10")
        public void reserve(int order) {
            if (order >= trace.outageAt && !trace.recovered) {
                throw new IllegalStateException("The stock service is down");
            }
        }
    }

    @ImportAutoConfiguration({AopAutoConfiguration.class, ResilienceAutoConfiguration.class})
    static class Application {
        @Bean
        dev.resilience.core.Listener openings(Trace trace) {
            return event -> {
                if (event.type() == Event.Type.STATE_CHANGED && event.detail().startsWith("open")) {
                    trace.openings.incrementAndGet();
                    trace.opened.countDown();
                }
            };
        }
    }

    @EnableKafka
    static class KafkaClient {
        @Bean
        ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory(
                @Value("${spring.kafka.bootstrap-servers}") String address,
                @Value("${max-poll-millis}") int maxPollMillis,
                Trace trace) {
            var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
            factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(
                    Map.of(
                            "bootstrap.servers",
                            address,
                            "auto.offset.reset",
                            "earliest",
                            "max.poll.interval.ms",
                            maxPollMillis),
                    new StringDeserializer(),
                    new StringDeserializer()));
            factory.getContainerProperties().setConsumerRebalanceListener(new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    trace.joins.incrementAndGet();
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
            });
            return factory;
        }
    }

    @EnableRabbit
    static class RabbitClient {
        @Bean
        CachingConnectionFactory connections(@Value("${spring.rabbitmq.port}") int port) {
            return new CachingConnectionFactory("127.0.0.1", port);
        }

        @Bean
        SimpleRabbitListenerContainerFactory rabbitListenerContainerFactory(CachingConnectionFactory connections) {
            var factory = new SimpleRabbitListenerContainerFactory();
            factory.setConnectionFactory(connections);
            return factory;
        }
    }
}
