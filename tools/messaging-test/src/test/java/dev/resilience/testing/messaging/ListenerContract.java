package dev.resilience.testing.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.RefusedException;
import dev.resilience.core.Resilience;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.rabbit.annotation.RabbitHandler;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

/** What holds on every broker. Each listener has the annotations of both, and one broker's containers are started. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
abstract class ListenerContract {
    static final String DESTINATION = "${destination}";
    static final String SHIPPING_OFF = "resilience.features.shipping.state=off";

    /** More than the ten deliveries that Kafka's default error handler makes. */
    static final int MANY_PROBES = 14;

    private final List<ConfigurableApplicationContext> applications = new ArrayList<>();
    String destination;
    Inbox inbox;

    abstract Broker broker();

    @BeforeEach
    void createDestination() {
        destination = broker().create();
        inbox = new Inbox();
    }

    @AfterEach
    void stopApplications() {
        applications.forEach(ConfigurableApplicationContext::close);
        applications.clear();
    }

    @AfterAll
    void stopBroker() throws Exception {
        if (broker() != null) {
            broker().close();
        }
    }

    @EnableAutoConfiguration
    @Import(Services.class)
    static class Application {}

    ConfigurableApplicationContext start(Class<?> listener, String... settings) {
        ConfigurableApplicationContext application = new SpringApplicationBuilder(Application.class, listener)
                .web(WebApplicationType.NONE)
                .properties(broker().settings())
                .properties("destination=" + destination, "spring.main.banner-mode=off")
                .properties("spring.rabbitmq.listener.simple.receive-timeout=50ms")
                .properties(settings)
                .initializers((ConfigurableApplicationContext context) ->
                        context.getBeanFactory().registerSingleton("inbox", inbox))
                .run();
        applications.add(application);
        return application;
    }

    List<String> send(int count) {
        return send(IntStream.range(0, count).mapToObj(String::valueOf).toArray(String[]::new));
    }

    List<String> send(String... messages) {
        broker().send(destination, List.of(messages));
        return List.of(messages);
    }

    static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(40))
                .until(condition);
    }

    List<String> handled(int count) {
        until(() -> inbox.handled.size() >= count);
        return inbox.handled;
    }

    /** By then a wait has lasted half a second, as its pauses double from a millisecond. */
    void awaitLongWait() {
        until(() -> inbox.refusals.get() >= 10);
    }

    static void switchShippingOn(ConfigurableApplicationContext application) {
        application.getBean(Resilience.class).change("features.shipping.state", "on");
    }

    static List<String> rows(ConfigurableApplicationContext application) {
        return application.getBean(JdbcTemplate.class).queryForList("select message from received", String.class);
    }

    /** Opens the breaker by other calls, so that the listener's only failures are probes. */
    void openBreaker(ConfigurableApplicationContext application) {
        inbox.dependencyIsDown = true;
        for (int i = 0; i < 2; i++) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> application.getBean(Services.class).pay("other"));
        }
    }

    void recoverAfterManyProbes() {
        until(() -> inbox.failures.get() >= MANY_PROBES);
        inbox.dependencyIsDown = false;
    }

    /** A proxy's own fields are empty, so listeners reach these from their methods only. */
    abstract static class Base {
        @Autowired
        Inbox inbox;

        @Autowired
        Services services;

        JdbcTemplate jdbc;

        @Autowired
        void createTable(JdbcTemplate template) {
            jdbc = template;
            jdbc.execute("create table received (message varchar)");
        }

        void write(String message) {
            inbox.started.add(message);
            jdbc.update("insert into received values (?)", message);
        }
    }

    static class Paced extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @RateLimited(rate = "40/s", burst = 1)
        public void on(String message) {
            inbox.handled.add(message);
        }
    }

    @KafkaListener(topics = DESTINATION)
    @RabbitListener(queues = DESTINATION)
    static class PacedHandler extends Base {
        @KafkaHandler
        @RabbitHandler
        @RateLimited(rate = "40/s", burst = 1)
        public void on(String message) {
            inbox.handled.add(message);
        }
    }

    static class PacedFuture extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @RateLimited(rate = "40/s", burst = 1)
        public CompletableFuture<Void> on(String message) {
            inbox.handled.add(message);
            return CompletableFuture.completedFuture(null);
        }
    }

    static class PacedMono extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @RateLimited(rate = "40/s", burst = 1)
        public Mono<Void> on(String message) {
            return Mono.fromRunnable(() -> inbox.handled.add(message));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Paced.class, PacedHandler.class, PacedFuture.class, PacedMono.class})
    void aLimitPacesAListenerAndKeepsItsOrder(Class<?> listener) {
        List<String> sent = send(20);
        start(listener);

        assertThat(handled(20)).isEqualTo(sent);
        assertThat(inbox.refusals.get()).as("about one for each message").isBetween(1, 60);
    }

    static class Switched extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @Degradable(name = "shipping")
        public void on(String message) {
            inbox.handled.add(message);
        }
    }

    static class Nested extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            inbox.started.add(message);
            services.ship(message);
        }
    }

    static class NestedUnderTimeout extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @Timeout("400ms")
        public void on(String message) {
            inbox.started.add(message);
            services.ship(message);
        }
    }

    static class NestedInMono extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public Mono<Void> on(String message) {
            inbox.started.add(message);
            return Mono.delay(Duration.ofMillis(1)).flatMap(tick -> services.shipLater(message));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Nested.class, NestedUnderTimeout.class, NestedInMono.class})
    void aNestedRefusalWaitsInPlace(Class<?> listener) {
        send("a");
        var application = start(listener, SHIPPING_OFF);
        awaitLongWait();
        assertThat(inbox.handled).isEmpty();

        switchShippingOn(application);

        assertThat(handled(1)).containsExactly("a");
        assertThat(inbox.started).containsExactly("a");
    }

    static class Writing extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            write(message);
            services.ship(message);
        }
    }

    static class Swallowing extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            try {
                services.ship(message);
            } catch (RuntimeException e) {
                inbox.errors.add(e);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Switched.class, Swallowing.class, PacedFutureOfFeature.class})
    void aWaitEndsAtShutdownAndTheNextInstanceGetsEveryMessage(Class<?> listener) {
        List<String> sent = send(5);
        var first = start(listener, SHIPPING_OFF, "spring.rabbitmq.listener.simple.default-requeue-rejected=false");
        until(() -> inbox.refusals.get() > 0);

        first.close();
        assertThat(inbox.handled).isEmpty();
        start(listener);

        assertThat(handled(5)).containsExactlyInAnyOrderElementsOf(sent);
    }

    static class PacedFutureOfFeature extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @Degradable(name = "shipping")
        public CompletableFuture<Void> on(String message) {
            inbox.handled.add(message);
            return CompletableFuture.completedFuture(null);
        }
    }

    static class Paying extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            services.pay(message);
        }
    }

    static class PayingAfterWrite extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            write(message);
            services.pay(message);
        }
    }

    static class PayingInTransaction extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @Transactional
        public void on(String message) {
            write(message);
            services.pay(message);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Paying.class, PayingAfterWrite.class, PayingInTransaction.class})
    void aFailedProbeUsesUpNoDeliveryAndRepeatsNoWrite(Class<?> listener) {
        var application = start(listener, "spring.rabbitmq.listener.simple.default-requeue-rejected=false");
        openBreaker(application);
        List<String> sent = send("a", "b");

        recoverAfterManyProbes();

        assertThat(handled(2)).isEqualTo(sent);
        until(() -> listener == Paying.class || rows(application).contains("b"));
        assertThat(rows(application)).isEqualTo(listener == Paying.class ? List.of() : sent);
    }

    @EnableAsync
    static class InAnExecutor extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @Async
        @RateLimited(rate = "40/s", burst = 1)
        public void on(String message) {
            inbox.started.add(message);
            services.ship(message);
        }
    }

    @Test
    void anAsyncListenerThatReturnsNothingLosesNoMessageToALimit() {
        List<String> sent = send(20);
        start(InAnExecutor.class);

        assertThat(handled(20)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(inbox.started).hasSize(20);
    }

    @Test
    void whileAnAsyncListenerWaitsLaterMessagesStayWithTheBroker() {
        send("first");
        var first = start(InAnExecutor.class, SHIPPING_OFF);
        awaitLongWait();
        List<String> later = send(5);
        await().during(Duration.ofSeconds(1)).until(() -> inbox.started.size() == 1);

        first.close();
        start(InAnExecutor.class);

        until(() -> inbox.handled.containsAll(later));
    }

    static class OnAnotherThread extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public CompletableFuture<Void> on(String message) {
            return CompletableFuture.runAsync(() -> services.ship(message));
        }
    }

    @Test
    void aRefusalOnAThreadWithNoContextIsNeitherLostNorSpunOn() {
        send("a");
        var application = start(
                OnAnotherThread.class, SHIPPING_OFF, "spring.rabbitmq.listener.simple.default-requeue-rejected=false");
        until(() -> inbox.refusals.get() >= 2);

        switchShippingOn(application);

        assertThat(handled(1)).containsExactly("a");
        assertThat(inbox.refusals.get()).isLessThan(5);
    }

    static class Archiving extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            services.archive(() -> inbox.handled.add(message));
        }
    }

    @Test
    void aFullBulkheadIsWaitedFor() {
        var application = start(Archiving.class);

        application.getBean(Services.class).archive(() -> {
            send("a");
            awaitLongWait();
            assertThat(inbox.handled).isEmpty();
        });

        assertThat(handled(1)).containsExactly("a");
    }

    static class WithFallback extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @Degradable(name = "shipping", fallback = "park")
        public void on(String message) {
            inbox.handled.add(message);
        }

        void park(String message) {
            inbox.fellBack.add(message);
        }
    }

    @Test
    void aFallbackOnTheListenerRunsInPlaceOfAWait() {
        List<String> sent = send(3);
        start(WithFallback.class, SHIPPING_OFF);

        until(() -> inbox.fellBack.size() == 3);

        assertThat(inbox.fellBack).isEqualTo(sent);
        assertThat(inbox.handled).isEmpty();
    }

    static class Printing extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            services.print(message);
        }
    }

    @Test
    void aMessageThatNoWaitCanAdmitGoesToTheErrorHandlerAndHoldsUpNoOther(CapturedOutput log) {
        send("a", "longer than the burst", "b");
        start(Printing.class);

        assertThat(handled(2)).containsExactly("a", "b");
        assertThat(log).contains("goes to the container's error handler", "No wait can help");
        await().during(Duration.ofSeconds(1)).until(() -> inbox.refusals.get() <= 10);
    }

    static class RewardingAfterWrite extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            write(message);
            services.reward(message);
        }
    }

    @Test
    void aSpentKeyGoesToTheErrorHandlerAndItsWriteIsNotRepeated(CapturedOutput log) {
        List<String> sent = send("a1", "a2", "b1");
        var application = start(RewardingAfterWrite.class);

        assertThat(handled(2)).containsExactly("a1", "b1");
        assertThat(log).contains("resilience.messaging.max-keyed-wait");
        await().during(Duration.ofMillis(300)).until(() -> rows(application).equals(sent));
    }

    static class LeavingWork extends Base {
        @Autowired
        org.springframework.core.task.AsyncTaskExecutor executor;

        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            var unused = executor.submitCompletable(() -> services.ship(message))
                    .whenComplete((nothing, error) ->
                            inbox.errors.add(error instanceof CompletionException ? error.getCause() : error));
        }
    }

    @Test
    void workThatAListenerLeavesRunningIsRefusedAsAnyOtherIs() {
        send(3);
        start(LeavingWork.class, SHIPPING_OFF);

        until(() -> inbox.errors.size() == 3);

        assertThat(inbox.errors).allMatch(RefusedException.class::isInstance);
    }

    @Test
    void aPacedListenerThatHasWrittenFinishesItsMessageAtShutdown() {
        List<String> sent = send(Stream.of("a", "b", "c", "d", "e")
                .map(letter -> letter.repeat(5))
                .toArray(String[]::new));
        var first = start(PrintingAfterWrite.class);
        until(() -> inbox.refusals.get() > 0);

        first.close();
        assertThat(inbox.handled).hasSizeLessThan(5);
        start(PrintingAfterWrite.class, "resilience.rate-limits.letters.rate=1000/s");

        assertThat(handled(5)).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(inbox.started).containsExactlyInAnyOrderElementsOf(sent);
    }

    static class PrintingAfterWrite extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        public void on(String message) {
            write(message);
            services.print(message);
        }
    }

    static final String PATIENT_RATE = "resilience.rate-limits.patient.rate=";

    static class Patient extends Base {
        @KafkaListener(topics = DESTINATION)
        @RabbitListener(queues = DESTINATION)
        @Degradable(name = "patient", fallback = "park")
        @RateLimited(name = "patient", burst = 1, maxWait = "2m")
        public void on(String message) {
            inbox.handled.add(message);
        }

        void park(String message) {
            inbox.fellBack.add(message);
        }
    }

    @Test
    void aGuardsOwnWaitEndsAtShutdownAndRunsNoFallback() {
        List<String> sent = send(3);
        var first = start(Patient.class, PATIENT_RATE + "1/m");
        await().during(Duration.ofMillis(300)).until(() -> inbox.handled.size() == 1);

        first.close();
        start(Patient.class, PATIENT_RATE + "1000/s");

        assertThat(handled(3)).isEqualTo(sent);
        assertThat(inbox.fellBack).isEmpty();
    }
}
