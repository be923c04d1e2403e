package dev.resilience.core.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.OverloadControl;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Shedding as guarded calls meet it. The bottleneck answers one call every 10 ms, and the test's thread may not wait. */
class SheddingTest {
    private final ManualTime time = new ManualTime();
    private final Engine engine = Engine.create(time, new Host() {
        @Override
        public boolean mayBlock() {
            return false;
        }
    });
    private final Resilience resilience = engine.resilience();
    private final ArrayDeque<CompletableFuture<String>> queue = new ArrayDeque<>();
    private final List<String> changes = new ArrayList<>();

    @BeforeEach
    void serveCalmly() {
        CurrentCall.setRequest(new Service.UserRequest(null));
        resilience.define(Kind.FEATURE, "checkout", Map.of("priority", "P0"));
        resilience.define(Kind.FEATURE, "adverts", Map.of("priority", "P3"));
        resilience.addListener(event -> {
            if (event.type() == Event.Type.STATE_CHANGED) {
                changes.add(event.source() + " " + event.detail());
            }
        });
        offer("adverts", 1, 300);
        offer("checkout", 1, 300);
    }

    @AfterEach
    void endRequest() {
        CurrentCall.setRequest(null);
    }

    private CompletableFuture<String> query() {
        queue.add(new CompletableFuture<>());
        return queue.getLast();
    }

    private void offer(String guard, int perStep, int steps) {
        for (int step = 0; step < steps; step++) {
            IntStream.range(0, perStep).forEach(call -> {
                var unused = resilience.guard(guard).callAsync(this::query);
            });
            time.advance(Duration.ofMillis(10));
            if (!queue.isEmpty()) {
                queue.poll().complete("fresh");
            }
        }
    }

    /** Leaves the service with more calls in flight than it has room for. */
    private void overload(String guard) {
        offer(guard, 3, 500);
        IntStream.range(0, 10).forEach(call -> {
            var unused = resilience.guard(guard).callAsync(this::query);
        });
    }

    private String adverts() {
        return resilience.guard("adverts").call(() -> "fresh", error -> "fallback");
    }

    private long count(String outcome) {
        return engine.get(GuardKind.of(Kind.FEATURE), "adverts")
                .counts()
                .get(outcome)
                .sum();
    }

    @Test
    void aShedCallGetsItsFallbackOrElseAnErrorThatSaysWhenToRetry() {
        assertThat(adverts()).isEqualTo("fresh");
        overload("adverts");

        assertThat(adverts()).isEqualTo("fallback");
        assertThatThrownBy(() -> resilience.guard("adverts").call(() -> "fresh"))
                .isInstanceOfSatisfying(
                        OverloadedException.class,
                        shed -> assertThat(shed.retryAfter())
                                .get(InstanceOfAssertFactories.DURATION)
                                .isBetween(Duration.ofSeconds(1), Duration.ofSeconds(3)));
        assertThat(resilience.guard("checkout").call(() -> "fresh")).isEqualTo("fresh");
        assertThat(count("shed")).isPositive();
    }

    @Test
    void theStartAndTheEndOfSheddingAreAnnouncedOnceEach() {
        overload("adverts");
        assertThat(engine.overload().status().shedding()).isEqualTo(Priority.P3);
        offer("adverts", 0, 400);

        assertThat(engine.overload().status()).isEqualTo(OverloadControl.Status.NONE);
        assertThat(changes).hasSize(2);
        assertThat(changes.get(0)).startsWith("shedding active for P3, because ");
        assertThat(changes.get(1)).startsWith("shedding idle");
    }

    @Test
    void aShedP0GetsTheErrorAndNotItsFallback() {
        overload("checkout");

        assertThatThrownBy(() -> resilience.guard("checkout").call(() -> "fresh", error -> "fallback"))
                .isInstanceOf(OverloadedException.class);
    }

    @Test
    void aFeatureThatIsSwitchedOnIsExemptAndSoIsTheP0WorkInsideIt() {
        overload("checkout");
        resilience.change("features.adverts.state", "on");

        assertThat(resilience
                        .guard("adverts")
                        .call(() -> resilience.guard("checkout").call(() -> "nested")))
                .isEqualTo("nested");
    }

    @Test
    void shadowModeReportsAndRefusesNothing() {
        resilience.change("shedding.mode", "shadow");
        overload("adverts");

        assertThat(adverts()).isEqualTo("fresh");
        assertThat(count("shed")).isZero();
        assertThat(count("shadowed")).isPositive();
        assertThat(changes).first().asString().contains("active for P3", "shadow mode");
    }

    @Test
    void switchingSheddingOffEndsItAtOnce() {
        overload("adverts");
        resilience.change("shedding.mode", "off");

        assertThat(adverts()).isEqualTo("fresh");
        assertThat(engine.overload().status()).isEqualTo(OverloadControl.Status.NONE);
    }

    @Test
    void callsThatWaitForAPermitAreNoLoad() {
        resilience.define(Kind.BULKHEAD, "adverts", Map.of("limit", 1, "max-wait", "1m"));
        offer("adverts", 3, 100);

        assertThat(count("shed")).isZero();
        assertThat(changes).isEmpty();
    }

    @Test
    void retryAfterVariesSoThatClientsDoNotAllReturnAtOnce() {
        overload("adverts");
        Set<Duration> waits = new HashSet<>();
        for (int call = 0; call < 200; call++) {
            waits.add(catchThrowableOfType(
                            OverloadedException.class,
                            () -> resilience.guard("adverts").call(() -> ""))
                    .retryAfter()
                    .orElseThrow());
        }

        assertThat(waits).hasSize(3);
    }

    @Test
    void ofAJobsWorkOnlyP3WithAFallbackIsShed() {
        overload("adverts");
        CurrentCall.setRequest(null);

        assertThat(adverts()).isEqualTo("fallback");
        assertThat(resilience.guard("adverts").call(() -> "fresh")).isEqualTo("fresh");
    }
}
