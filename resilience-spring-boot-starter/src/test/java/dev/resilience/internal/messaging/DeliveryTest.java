package dev.resilience.internal.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.WriteLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What needs no broker. The rest is in the module messaging-test. */
class DeliveryTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void settingsAreAcceptedAtStartUp(boolean lazy) {
        Apps.with()
                .withInitializer(context -> {
                    if (lazy) {
                        context.addBeanFactoryPostProcessor(
                                new org.springframework.boot.LazyInitializationBeanFactoryPostProcessor());
                    }
                })
                .withPropertyValues("resilience.messaging.max-keyed-wait=5s", "resilience.messaging.consumerTimeout=2m")
                .run(context -> assertThat(context.getBean(MessagingSettings.class))
                        .isEqualTo(new MessagingSettings(Duration.ofSeconds(5), Duration.ofMinutes(2))));
    }

    @Test
    void aMisspeltSettingStopsStartUp() {
        assertThat(Apps.mistakesOf(Apps.with().withPropertyValues("resilience.messaging.max-keyd-wait=5s")))
                .singleElement()
                .asString()
                .contains("max-keyd-wait", "max-keyed-wait");
    }

    @Test
    void theRecordOfWritesIsClosedAfterTheListener() {
        Apps.with().run(context -> {
            List<WriteLog> records = new ArrayList<>();
            Throwable error = new Delivery(context.getBean(Deliveries.class), new MessageWithoutTimeLimit())
                    .run(call -> {
                        Objects.requireNonNull(call.writes()).joinTransaction(records);
                        throw new IllegalStateException("The listener's own failure");
                    });
            assertThat(error).isInstanceOf(IllegalStateException.class);
            assertThat(records).hasSize(1);

            List<WriteLog> stillOpen = new ArrayList<>();
            records.get(0).joinTransaction(stillOpen);

            assertThat(stillOpen).isEmpty();
        });
    }

    @ParameterizedTest
    @CsvSource({"P1, true, work", "P2, true, work", "P3, true, fallback", "P3, false, work"})
    void shedWorkWaitsUnlessItIsP3AndHasAFallback(Priority priority, boolean hasFallback, String expected) {
        Apps.with().run(context -> {
            Deliveries deliveries = context.getBean(Deliveries.class);
            AtomicInteger asked = new AtomicInteger();
            Permit fallback = call -> {
                if (hasFallback && call.error() != null) {
                    call.succeed("fallback");
                }
                return Decision.DONE;
            };
            Policy shedsTwice = call -> asked.incrementAndGet() > 2
                    ? Decision.PASS
                    : new Decision.Refusal(new OverloadedException("feed", priority, 10_000_000));
            Plan plan = deliveries
                    .engine()
                    .plan(List.of(), List.of(new Policy.Placed(0, call -> fallback), new Policy.Placed(1, shedsTwice)));
            Call nested = plan.newCall(this);

            Apps.whileTimePasses(
                    context.getBean(ManualTime.class),
                    0,
                    () -> new Delivery(deliveries, new MessageWithoutTimeLimit()).run(listener -> {
                        nested.run(call -> "work");
                        return null;
                    }));

            assertThat(nested.value()).isEqualTo(expected);
        });
    }

    /** A message whose broker sets no time limit. */
    private static final class MessageWithoutTimeLimit implements ReceivedMessage {
        @Override
        public Set<Delivery> waitingOnExecutor() {
            return Set.of();
        }

        @Override
        public boolean isConsumerStopping() {
            return false;
        }

        @Override
        public boolean isOverdue() {
            return false;
        }

        @Override
        public boolean isSettled() {
            return false;
        }

        @Override
        public boolean outlivesListener() {
            return false;
        }

        @Override
        public boolean isTransacted() {
            return false;
        }

        @Override
        public String describe() {
            return "A message";
        }

        @Override
        public long keepAliveIntervalNanos() {
            return Long.MAX_VALUE;
        }

        @Override
        public void keepAlive(long waitedNanos, boolean canReturnToBroker) {}

        @Override
        public Throwable forErrorHandler(Throwable error, boolean written, boolean waited) {
            return error;
        }
    }
}
