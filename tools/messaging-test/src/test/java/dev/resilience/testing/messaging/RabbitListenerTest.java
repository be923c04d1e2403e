package dev.resilience.testing.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import dev.resilience.annotation.RateLimited;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.ContainerCustomizer;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.handler.annotation.Header;

class RabbitListenerTest extends ListenerContract {
    private static final Duration CONSUMER_TIMEOUT = Duration.ofSeconds(6);
    private static final String TIMEOUT_IS_KNOWN = "resilience.messaging.consumer-timeout=1s";
    private static final String TIMED_OUT = "timed out waiting for delivery acknowledgement";

    private RabbitBroker broker;

    @BeforeAll
    void startBroker() throws IOException {
        broker = new RabbitBroker("consumer_timeout = " + CONSUMER_TIMEOUT.toMillis());
    }

    @Override
    Broker broker() {
        return broker;
    }

    private int timeouts() throws IOException {
        return broker.node().log().split(TIMED_OUT, -1).length - 1;
    }

    @Test
    void nothingIsLostUnderALimitABreakerAndASwitch() throws Exception {
        MessageRun.Result result = new MessageRun(300, 200, Duration.ofSeconds(1), Duration.ZERO, 11).on(broker);

        assertThat(result.breakerOpenings()).isGreaterThan(1);
        assertThat(List.of(result.lost(), result.repeated(), result.rejoins())).containsExactly(0, 0, 0);
    }

    @Test
    void aDirectContainerIsPacedToo() {
        List<String> sent = send(20);
        start(Paced.class, "spring.rabbitmq.listener.type=direct");

        assertThat(handled(20)).isEqualTo(sent);
        assertThat(inbox.refusals.get()).isBetween(1, 60);
    }

    static class RejectingEveryError extends Base {
        @Bean
        static SimpleRabbitListenerContainerFactory own(ConnectionFactory connections, Inbox inbox) {
            var factory = new SimpleRabbitListenerContainerFactory();
            factory.setConnectionFactory(connections);
            factory.setErrorHandler(error -> {
                inbox.errors.add(error);
                throw new AmqpRejectAndDontRequeueException(error);
            });
            return factory;
        }

        @RabbitListener(queues = DESTINATION, containerFactory = "own")
        public void on(String message) {
            if (message.equals("broken")) {
                throw new IllegalArgumentException("The listener's own failure");
            }
            services.ship(message);
        }
    }

    @Test
    void aLongWaitRequeuesWhatIsPrefetchedBeforeTheBrokerTimesItOut() throws IOException {
        int timeoutsBefore = timeouts();
        send("broken");
        List<String> sent = send(30);
        var application = start(RejectingEveryError.class, SHIPPING_OFF, "resilience.messaging.consumer-timeout=6s");
        await().during(CONSUMER_TIMEOUT.plusSeconds(1))
                .atMost(Duration.ofSeconds(20))
                .until(inbox.handled::isEmpty);

        switchShippingOn(application);

        assertThat(handled(30)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(timeouts()).isEqualTo(timeoutsBefore);
        assertThat(inbox.refusals.get()).as("it waits between two rounds").isLessThan(100);
        assertThat(inbox.errors)
                .as("the application's handler gets the failure alone")
                .hasSize(1);
        assertThat(broker.deadLetters(destination)).isOne();
    }

    @Test
    void aWaitEndsWhenTheBrokerClosesItsChannelAndTheMessageIsHandledOnce() throws IOException {
        int timeoutsBefore = timeouts();
        List<String> sent = send(3);
        var application = start(Switched.class, SHIPPING_OFF);
        until(() -> timeouts() > timeoutsBefore);

        switchShippingOn(application);

        handled(3);
        await().during(Duration.ofSeconds(1)).until(() -> inbox.handled.size() == 3);
        assertThat(inbox.handled).containsExactlyInAnyOrderElementsOf(sent);
    }

    static class SettlingByHand extends Base {
        @RabbitListener(queues = DESTINATION, ackMode = "MANUAL")
        public void on(String message, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag) throws IOException {
            try {
                inbox.started.add(message);
                services.ship(message);
                channel.basicAck(tag, false);
            } catch (RuntimeException e) {
                channel.basicReject(tag, false);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"simple, true", "direct, true", "direct, false"})
    void requeueingForTheTimeoutRejectsNothing(String type, boolean manual) {
        List<String> sent = send(3);
        var application = start(
                manual ? SettlingByHand.class : Nested.class,
                SHIPPING_OFF,
                TIMEOUT_IS_KNOWN,
                "spring.rabbitmq.listener.type=" + type,
                "spring.rabbitmq.listener.direct.default-requeue-rejected=false");
        until(() -> inbox.started.size() >= 3);

        switchShippingOn(application);

        assertThat(handled(3)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(broker.deadLetters(destination)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"simple", "direct"})
    void bootsRetryInterceptorRejectsNoMessageAtShutdown(String type) {
        List<String> sent = send(3);
        String prefix = "spring.rabbitmq.listener." + type;
        var first = start(
                Nested.class,
                SHIPPING_OFF,
                "spring.rabbitmq.listener.type=" + type,
                prefix + ".retry.enabled=true",
                prefix + ".retry.initial-interval=1ms");
        until(() -> inbox.refusals.get() > 0);

        first.close();
        start(Nested.class);

        assertThat(handled(3)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(broker.deadLetters(destination)).isZero();
    }

    static class Batches extends Base {
        @RabbitListener(queues = DESTINATION, concurrency = "2")
        @RateLimited(rate = "40/s", burst = 5, cost = "#messages.size()")
        public void on(List<String> messages) {
            inbox.handled.addAll(messages);
        }
    }

    @Test
    void batchesOfSeveralConsumersArePaced() {
        List<String> sent = send(30);
        start(
                Batches.class,
                "spring.rabbitmq.listener.simple.consumer-batch-enabled=true",
                "spring.rabbitmq.listener.simple.batch-size=5",
                "spring.rabbitmq.listener.simple.prefetch=5",
                "spring.rabbitmq.listener.simple.default-requeue-rejected=false");

        assertThat(handled(30)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(inbox.refusals.get()).isPositive();
    }

    static class OwnContainer {
        @Bean
        SimpleMessageListenerContainer container(
                ConnectionFactory connections, Services services, @Value(DESTINATION) String queue) {
            var container = new SimpleMessageListenerContainer(connections);
            container.setQueueNames(queue);
            container.setChannelTransacted(true);
            container.setDefaultRequeueRejected(false);
            container.setMessageListener(
                    message -> services.pay(new String(message.getBody(), StandardCharsets.UTF_8)));
            return container;
        }
    }

    @Test
    void aTransactedContainerBeanRequeuesAFailedProbe() {
        var application = start(OwnContainer.class);
        openBreaker(application);
        List<String> sent = send("a", "b");

        recoverAfterManyProbes();

        assertThat(handled(2)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(broker.deadLetters(destination)).isZero();
    }

    @Test
    void waitsAfterWritesAddUpToNoTimeoutAndRepeatNoWrite() throws IOException {
        int timeoutsBefore = timeouts();
        List<String> sent =
                send(IntStream.range(10_000, 10_016).mapToObj(String::valueOf).toArray(String[]::new));
        var application = start(PrintingAfterWrite.class, "resilience.messaging.consumer-timeout=6s");

        assertThat(handled(16)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(rows(application)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(timeouts()).isEqualTo(timeoutsBefore);
    }

    static class ShippingBatches extends Base {
        @RabbitListener(queues = DESTINATION, concurrency = "2")
        public void on(List<String> messages) {
            messages.forEach(services::ship);
        }
    }

    @Test
    void batchesGoBackWholeAtShutdown() {
        List<String> sent = send(20);
        String prefix = "spring.rabbitmq.listener.simple.";
        String batches = prefix + "consumer-batch-enabled=true";
        String size = prefix + "batch-size=5";
        var first =
                start(ShippingBatches.class, batches, size, prefix + "default-requeue-rejected=false", SHIPPING_OFF);
        until(() -> inbox.refusals.get() > 0);

        first.close();
        start(ShippingBatches.class, batches, size);

        assertThat(handled(20)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(broker.deadLetters(destination)).isZero();
    }

    static class Customizing {
        @Bean
        ContainerCustomizer<SimpleMessageListenerContainer> customizer() {
            return container -> container.setListenerId("customized");
        }
    }

    @Test
    void aContainerThatIsMadeAtRunTimeWaitsAndKeepsTheApplicationsCustomizer() {
        List<String> sent = send(3);
        var application = start(
                Customizing.class, SHIPPING_OFF, "spring.rabbitmq.listener.simple.default-requeue-rejected=false");
        Services services = application.getBean(Services.class);
        var container =
                application.getBean(SimpleRabbitListenerContainerFactory.class).createListenerContainer();
        container.setQueueNames(destination);
        container.setMessageListener(message -> services.ship(new String(message.getBody(), StandardCharsets.UTF_8)));
        container.start();
        try {
            awaitLongWait();
            switchShippingOn(application);

            assertThat(handled(3)).isEqualTo(sent);
            assertThat(container.getListenerId()).isEqualTo("customized");
        } finally {
            container.stop();
        }
    }
}
