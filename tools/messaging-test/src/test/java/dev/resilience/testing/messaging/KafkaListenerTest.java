package dev.resilience.testing.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Resilience;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.requestreply.ReplyingKafkaTemplate;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.backoff.FixedBackOff;

class KafkaListenerTest extends ListenerContract {
    private static final String SHORT_POLL_INTERVAL = "spring.kafka.consumer.properties.max.poll.interval.ms=2000";
    private static final Duration PAST_POLL_INTERVAL = Duration.ofMillis(2500);

    private KafkaBroker broker;

    @BeforeAll
    void startBroker() {
        broker = new KafkaBroker();
    }

    @Override
    Broker broker() {
        return broker;
    }

    @Test
    void nothingIsLostOrReorderedUnderALimitABreakerAndASwitch() throws Exception {
        MessageRun.Result result = new MessageRun(300, 200, PAST_POLL_INTERVAL, Duration.ofSeconds(2), 11).on(broker);

        assertThat(result.breakerOpenings()).isGreaterThan(1);
        assertThat(List.of(result.lost(), result.repeated(), result.outOfOrder(), result.rejoins()))
                .containsExactly(0, 0, 0, 0);
    }

    static class Assignments implements ConsumerAwareRebalanceListener {
        final AtomicInteger count = new AtomicInteger();

        @Override
        public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
            count.incrementAndGet();
        }
    }

    @Import({Writing.class, Assignments.class})
    static class WatchedWriting {}

    @Import(Assignments.class)
    static class Detached extends Base {
        @KafkaListener(topics = DESTINATION)
        @Timeout(value = "5s", detach = true)
        public void on(String message) {
            services.ship(message);
        }
    }

    @Import({Nested.class, Assignments.class})
    static class WatchedNested {}

    private void assertWaitOutlastsPollInterval(Class<?> listener, String... more) {
        List<String> sent = send(3);
        var application =
                start(listener, SHIPPING_OFF, SHORT_POLL_INTERVAL, more.length == 0 ? "debug=false" : more[0]);
        until(() -> inbox.refusals.get() > 0);
        await().during(PAST_POLL_INTERVAL).until(inbox.handled::isEmpty);

        switchShippingOn(application);
        handled(3);
        send("last");

        assertThat(handled(4))
                .startsWith(sent.toArray(String[]::new))
                .hasSize(4)
                .endsWith("last");
        assertThat(application.getBean(Assignments.class).count).hasValue(1);
    }

    @Test
    void aWaitAfterAWriteOutlastsThePollIntervalWithNoRebalanceOrRedelivery() {
        assertWaitOutlastsPollInterval(WatchedWriting.class);

        assertThat(inbox.started).containsExactly("0", "1", "2", "last");
    }

    @Test
    void aWaitOnAnotherThreadLetsTheConsumerPoll() {
        assertWaitOutlastsPollInterval(Detached.class);
    }

    @Test
    void aConsumerThatCommitsOnPollGivesItsRecordsBackToPoll() {
        assertWaitOutlastsPollInterval(WatchedNested.class, "spring.kafka.consumer.enable-auto-commit=true");
    }

    @Test
    void anInstanceJoinsWhileTheOthersConsumersWaitAndNoRecordIsLostOrRepeated() {
        destination = broker.create(4);
        List<String> sent = send(40);
        String[] settings = {
            SHIPPING_OFF, "spring.kafka.listener.concurrency=2", "spring.kafka.consumer.heartbeat-interval=100ms"
        };
        var first = start(WatchedNested.class, settings);
        until(() -> inbox.refusals.get() > 0);
        var second = start(WatchedNested.class, settings);
        until(() -> second.getBean(Assignments.class).count.get() >= 2);

        switchShippingOn(first);
        switchShippingOn(second);

        handled(40);
        await().during(Duration.ofSeconds(1)).until(() -> inbox.handled.size() == 40);
        assertThat(inbox.handled).containsExactlyInAnyOrderElementsOf(sent);
        for (int partition = 0; partition < 4; partition++) {
            int own = partition;
            assertThat(inbox.handled.stream().map(Integer::valueOf).filter(each -> each % 4 == own))
                    .isSorted();
        }
    }

    static class Batches extends Base {
        @KafkaListener(topics = DESTINATION, batch = "true")
        @RateLimited(rate = "40/s", burst = 5, cost = "#messages.size()")
        public void on(List<String> messages) {
            messages.forEach(services::ship);
        }
    }

    @Test
    void aBatchIsPacedAndGoesBackWholeAtShutdown() {
        List<String> sent = send(20);
        String batchSize = "spring.kafka.consumer.max-poll-records=5";
        var first = start(Batches.class, batchSize, SHIPPING_OFF);
        until(() -> inbox.refusals.get() > 0);

        first.close();
        start(Batches.class, batchSize);

        assertThat(handled(20)).isEqualTo(sent);
    }

    static class FailingBatches extends Base {
        @KafkaListener(topics = DESTINATION, batch = "true")
        public void on(List<String> messages) {
            if (inbox.failures.incrementAndGet() < 10) {
                throw new IllegalStateException("The listener's own failure");
            }
            messages.forEach(services::ship);
        }
    }

    @Test
    void aBatchThatWaitsInItsLastRetryIsNotSkippedAtShutdown() {
        List<String> sent = send(3);
        var first = start(FailingBatches.class, SHIPPING_OFF);
        until(() -> inbox.refusals.get() > 0);

        first.close();
        start(FailingBatches.class);

        assertThat(handled(3)).isEqualTo(sent);
    }

    static class AlwaysAcknowledging extends Base {
        @KafkaListener(topics = DESTINATION)
        public void on(String message, Acknowledgment acknowledgment) {
            try {
                services.ship(message);
            } finally {
                acknowledgment.acknowledge();
            }
        }
    }

    @Test
    void anAcknowledgementThatFollowsFromAnEndedWaitCommitsNothing() {
        List<String> sent = send(3);
        String manual = "spring.kafka.listener.ack-mode=manual_immediate";
        var first = start(AlwaysAcknowledging.class, manual, SHIPPING_OFF);
        until(() -> inbox.refusals.get() > 0);

        first.close();
        var second = start(AlwaysAcknowledging.class, manual);
        assertThat(handled(3)).isEqualTo(sent);
        second.close();
        send("last");
        start(AlwaysAcknowledging.class, manual);

        assertThat(handled(4)).containsExactly("0", "1", "2", "last");
    }

    static class OwnHandler extends Base {
        @Bean
        static DefaultErrorHandler deadLetterAtOnce(Inbox inbox) {
            DefaultErrorHandler handler =
                    new DefaultErrorHandler((record, error) -> inbox.errors.add(error), new FixedBackOff(0, 0));
            handler.setSeekAfterError(false);
            return handler;
        }

        @KafkaListener(topics = DESTINATION)
        public void on(String message) {
            if (message.equals("broken")) {
                throw new IllegalArgumentException("The listener's own failure");
            }
            services.ship(message);
        }
    }

    @Test
    void anApplicationsErrorHandlerGetsFailuresAndNoEndedWait() {
        send("broken", "a", "b");
        var first = start(OwnHandler.class, SHIPPING_OFF);
        until(() -> inbox.refusals.get() > 0);

        first.close();
        start(OwnHandler.class);

        assertThat(handled(2)).containsExactly("a", "b");
        assertThat(inbox.errors)
                .singleElement()
                .extracting(Throwable::getCause)
                .isInstanceOf(IllegalArgumentException.class);
    }

    static class Forwarding extends Base {
        @Autowired
        KafkaTemplate<String, String> kafka;

        @KafkaListener(topics = DESTINATION)
        public void on(String message) {
            kafka.sendDefault(message).join();
            services.pay(message);
        }

        @KafkaListener(topics = "${spring.kafka.template.default-topic}", groupId = "${destination}-onward")
        public void onForwarded(String message) {
            inbox.fellBack.add(message);
        }
    }

    @Test
    void aFailedProbeRollsBackTheContainersTransactionAndUsesUpNoDelivery() {
        var application = start(
                Forwarding.class,
                "spring.kafka.producer.transaction-id-prefix=tx-",
                "spring.kafka.consumer.isolation-level=read_committed",
                "spring.kafka.template.default-topic=" + broker.create());
        openBreaker(application);
        List<String> sent = send("a", "b");

        recoverAfterManyProbes();

        assertThat(handled(2)).isEqualTo(sent);
        until(() -> inbox.fellBack.contains("b"));
        assertThat(inbox.fellBack).isEqualTo(sent);
    }

    static class WithRetryTopic extends Base {
        @RetryableTopic(attempts = "1")
        @KafkaListener(topics = DESTINATION)
        @RateLimited(rate = "40/s", burst = 1)
        public CompletableFuture<Void> on(String message) {
            if (message.equals("broken")) {
                return CompletableFuture.failedFuture(new IllegalArgumentException("The listener's own failure"));
            }
            inbox.handled.add(message);
            return CompletableFuture.completedFuture(null);
        }

        @DltHandler
        public void onDeadLetter(String message) {
            inbox.fellBack.add(message);
        }

        @Bean
        static org.springframework.scheduling.TaskScheduler scheduler() {
            return new org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler();
        }
    }

    @Test
    void aRetryTopicGetsFailuresAndNoRefusals() {
        send("a", "b", "c", "broken");
        start(WithRetryTopic.class, "spring.kafka.listener.ack-mode=manual", "spring.kafka.listener.async-acks=true");

        until(() -> !inbox.fellBack.isEmpty());

        assertThat(inbox.handled).containsExactly("a", "b", "c");
        assertThat(inbox.fellBack).containsExactly("broken");
    }

    static class Requesting {
        @Bean
        ConcurrentMessageListenerContainer<String, String> replies(
                ConsumerFactory<String, String> consumers, @Value(DESTINATION) String topic) {
            return new ConcurrentMessageListenerContainer<>(consumers, new ContainerProperties(topic));
        }

        @Bean
        ReplyingKafkaTemplate<String, String, String> requests(
                ProducerFactory<String, String> producers, ConcurrentMessageListenerContainer<String, String> replies) {
            return new ReplyingKafkaTemplate<>(producers, replies);
        }
    }

    @Test
    void aReplyingTemplateLearnsThatItsContainerHasPartitions() throws InterruptedException {
        ReplyingKafkaTemplate<?, ?, ?> requests = start(Requesting.class).getBean(ReplyingKafkaTemplate.class);

        assertThat(requests.waitForAssignment(Duration.ofSeconds(20))).isTrue();
    }

    static class NoListener {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @SuppressWarnings("unchecked")
    void aContainerThatIsMadeAtRunTimeWaitsToo(boolean lazy) {
        List<String> sent = send(3);
        var application = start(NoListener.class, SHIPPING_OFF, "spring.main.lazy-initialization=" + lazy);
        Services services = application.getBean(Services.class);
        ConcurrentKafkaListenerContainerFactory<String, String> factory =
                application.getBean(ConcurrentKafkaListenerContainerFactory.class);
        var container = factory.createContainer(destination);
        container.setupMessageListener((MessageListener<String, String>) record -> services.ship(record.value()));
        container.start();
        try {
            until(() -> inbox.refusals.get() > 10);
            switchShippingOn(application);

            assertThat(handled(3)).isEqualTo(sent);
        } finally {
            container.stop();
        }
    }

    static class ListenerBean implements MessageListener<String, String> {
        @Autowired
        Inbox inbox;

        @Override
        @Degradable(name = "shipping")
        public void onMessage(ConsumerRecord<String, String> record) {
            inbox.handled.add(record.value());
        }
    }

    @Test
    @SuppressWarnings("unchecked")
    void anErrorHandlerThatIsSetAtRunTimeHearsOfNoEndedWait() {
        List<String> sent = send(3);
        var application = start(ListenerBean.class, SHIPPING_OFF);
        ConcurrentKafkaListenerContainerFactory<String, String> factory =
                application.getBean(ConcurrentKafkaListenerContainerFactory.class);
        var container = factory.createContainer(destination);
        container.setupMessageListener(application.getBean(ListenerBean.class));
        container.setCommonErrorHandler(OwnHandler.deadLetterAtOnce(inbox));
        try {
            container.start();
            until(() -> inbox.refusals.get() > 0);
            container.stop();
            switchShippingOn(application);
            container.start();

            assertThat(handled(3)).isEqualTo(sent);
            assertThat(inbox.errors).isEmpty();
        } finally {
            container.stop();
        }
    }

    @Import(Paced.class)
    static class Advised {
        @Bean
        ContainerCustomizer<Object, Object, ConcurrentMessageListenerContainer<Object, Object>> advice(Inbox inbox) {
            return container -> container.getContainerProperties().setAdviceChain((MethodInterceptor) invocation -> {
                if (invocation.getArguments().length > 0
                        && invocation.getArguments()[0] instanceof ConsumerRecord<?, ?> record) {
                    inbox.started.add(String.valueOf(record.value()));
                }
                return invocation.proceed();
            });
        }
    }

    @Test
    void anApplicationsAdviceRunsOnceForEachRecord() {
        List<String> sent = send(3);
        start(Advised.class);

        assertThat(handled(3)).isEqualTo(sent);
        assertThat(inbox.started).isEqualTo(sent);
    }

    @Import({Patient.class, Assignments.class})
    static class WatchedPatient {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGuardsOwnWaitsOutlastThePollIntervalWithNoRebalance(boolean autoCommit) {
        List<String> sent = send(30);
        var application = start(
                WatchedPatient.class,
                PATIENT_RATE + "10/s",
                SHORT_POLL_INTERVAL,
                "spring.kafka.consumer.enable-auto-commit=" + autoCommit);
        handled(30);
        send("last");

        assertThat(handled(31))
                .startsWith(sent.toArray(String[]::new))
                .hasSize(31)
                .endsWith("last");
        assertThat(application.getBean(Assignments.class).count).hasValue(1);
    }

    @KafkaListener(topics = DESTINATION, concurrency = "2")
    static class AcknowledgingHandler extends Base {
        @KafkaHandler
        @RateLimited(rate = "40/s", burst = 1)
        public void on(String message, Acknowledgment acknowledgment) {
            services.ship(message);
            acknowledgment.acknowledge();
        }
    }

    @Test
    void concurrentHandlersThatAcknowledgeByHandLoseNothingAtShutdown() {
        destination = broker.create(2);
        List<String> sent = send(20);
        String[] settings = {"spring.kafka.listener.ack-mode=manual", "spring.kafka.consumer.heartbeat-interval=100ms"};
        var first = start(AcknowledgingHandler.class, settings);
        handled(5);
        first.getBean(Resilience.class).change("features.shipping.state", "off");

        first.close();
        start(AcknowledgingHandler.class, settings);

        until(() -> inbox.handled.containsAll(sent));
        assertThat(inbox.handled).containsExactlyInAnyOrderElementsOf(sent);
    }
}
