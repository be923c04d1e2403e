package dev.resilience.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.changes.Version;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.event.EventListener;

/** Code that only watches throws an {@link Error}, as it does when one of its libraries is missing. */
@Timeout(60)
class FailingObserversTest {
    static class Auditor {
        @EventListener
        void on(Version version) {
            throw new NoClassDefFoundError("missing");
        }
    }

    @Test
    void aChangeIsAppliedAndReportedAsSuch() {
        Apps.with(Auditor.class).run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.define(Kind.FEATURE, "it", Map.of());
            resilience.change("features.it.state", "off");
            assertThat(resilience.guard("it").call(() -> "ran", error -> "off")).isEqualTo("off");
        });
    }

    @Test
    void aGuardWorksThoughItsMetersCannotBeRegistered() {
        Apps.with().run(context -> {
            SimpleMeterRegistry meters = new SimpleMeterRegistry();
            context.getBean(GuardMeters.class).bindTo(meters);
            meters.config().onMeterAdded(meter -> {
                throw new NoClassDefFoundError("missing");
            });
            Resilience resilience = context.getBean(Resilience.class);
            resilience.define(Kind.BULKHEAD, "it", Map.of("limit", 1));
            assertThat(resilience.guard("it").call(() -> "ran")).isEqualTo("ran");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallGoesOnThoughItsObservationsScopeFailsOnAnotherThread(boolean whenOpened) {
        Thread caller = Thread.currentThread();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onScopeOpened(Observation.Context context) {
                failIf(whenOpened);
            }

            @Override
            public void onScopeClosed(Observation.Context context) {
                failIf(!whenOpened);
            }

            private void failIf(boolean fails) {
                if (fails && !Thread.currentThread().equals(caller)) {
                    throw new NoClassDefFoundError("missing");
                }
            }
        });
        Apps.with().run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.define(Kind.TIMEOUT, "detached", Map.of("duration", "1s", "detach", true));
            resilience.define(Kind.FEATURE, "optional", Map.of());
            Observation.createNotStarted("checkout", observations).observe(() -> {
                assertThat(resilience.guard("detached").call(() -> "ran")).isEqualTo("ran");

                CompletableFuture<String> work = new CompletableFuture<>();
                CompletableFuture<String> result = resilience
                        .guard("optional")
                        .callAsync(() -> work, error -> CompletableFuture.completedFuture("spare"));
                new Thread(() -> work.completeExceptionally(new IOException())).start();
                assertThat(result.join()).isEqualTo("spare");
            });
        });
    }
}
