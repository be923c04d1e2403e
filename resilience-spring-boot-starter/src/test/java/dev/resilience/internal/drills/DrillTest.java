package dev.resilience.internal.drills;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.internal.engine.LambdaSite;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.drills.InjectedFaultException;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.internal.changes.ChangeService;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import reactor.core.publisher.Mono;

class DrillTest {
    private final ApplicationContextRunner app =
            Apps.with(Shop.class).withPropertyValues("resilience.faults-allowed=true");

    static class Shop {
        @Degradable(name = "tips", fallback = Degradable.EMPTY)
        @Timeout(name = "tips", value = "1s")
        List<String> tips() {
            return List.of("live");
        }

        @Retry(name = "pay", backoff = "0")
        @CircuitBreaker(name = "gateway", window = "3")
        void pay() {}

        @Timeout(name = "price", value = "1s")
        @CircuitBreaker(name = "price", slowCall = "200ms")
        Mono<String> price() {
            return Mono.just("live");
        }
    }

    @Test
    void anInjectedFailureIsRetriedAndOpensTheBreakerUntilTheDrillEndsByItself() {
        app.run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.change("faults.gateway.fail", true);
            assertThatThrownBy(context.getBean(Shop.class)::pay).isInstanceOf(InjectedFaultException.class);
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "gateway", "failure"))
                    .isEqualTo(3);
            assertThatThrownBy(context.getBean(Shop.class)::pay).isInstanceOf(CircuitOpenException.class);
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(10));
            context.getBean(Shop.class).pay();
        });
    }

    @Test
    void aShareOfTheCallsIsHitOnceHoweverManyGuardsHaveTheName() {
        app.run(context -> {
            context.getBean(Resilience.class).change("faults.tips.share", "50%");
            context.getBean(Resilience.class).change("faults.tips.fail", true);
            Shop shop = context.getBean(Shop.class);
            assertThat(IntStream.range(0, 4000)
                            .filter(i -> shop.tips().isEmpty())
                            .count())
                    .isBetween(1700L, 2300L);
        });
    }

    @Test
    void severalSettingsOfADrillChangeAtOnceAndStillEndTogetherAfterAnUndo() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of("faults.tips.share", "100%", "faults.tips.fail", "false"), lasting(30));
            assertThat(changes.change(Map.of("faults.tips.share", "0%", "faults.tips.fail", "true"), lasting(20))
                            .edits())
                    .extracting("newValue")
                    .containsExactly("true", "0%");
            changes.change(Map.of("faults.tips.delay", "0"), lasting(5));
            changes.undo(2, new ChangeRequest("ann", null, null, false));
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
            assertThat(changes.count()).isZero();
        });
    }

    private static ChangeRequest lasting(int minutes) {
        return new ChangeRequest("ann", null, Duration.ofMinutes(minutes), false);
    }

    @Test
    void aShareNeverEndsBeforeItsFailures() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            ChangeRequest fiveMinutes = new ChangeRequest("ann", null, Duration.ofMinutes(5), false);
            changes.change(Map.of("faults.tips.share", "0%"), fiveMinutes);
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(1));
            changes.change(Map.of("faults.tips.fail", "true"), fiveMinutes);
            for (int minute = 0; minute < 5; minute++) {
                context.getBean(ManualTime.class).advance(Duration.ofMinutes(1));
                assertThat(context.getBean(Shop.class).tips()).containsExactly("live");
            }
            assertThat(changes.count()).isZero();
            assertThatThrownBy(() -> changes.change(
                            Map.of("faults.tips.fail", "true"),
                            new ChangeRequest("ann", null, Duration.ofHours(2), false)))
                    .hasMessageContaining("at most 1h");
        });
    }

    @Test
    void aDelayBlocksNoThreadIsSlowToTheBreakerAndEndsAtTheTimeout() {
        app.run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.change("faults.price.delay", "500ms");
            CompletableFuture<String> slow = context.getBean(Shop.class).price().toFuture();
            assertThat(slow).isNotDone();
            context.getBean(ManualTime.class).advance(Duration.ofMillis(500));
            assertThat(slow).isCompletedWithValue("live");
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "price", "slow"))
                    .isEqualTo(1);

            resilience.change("faults.price.delay", "30s");
            CompletableFuture<String> late = context.getBean(Shop.class).price().toFuture();
            context.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
            assertThatThrownBy(() -> late.getNow("")).hasCauseInstanceOf(DeadlineExceededException.class);
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "price", "failure"))
                    .isEqualTo(1);
        });
    }

    @Test
    void aGuardThatCodeDefinesCanBeDrilled() {
        app.run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.define(Kind.BULKHEAD, "export", Map.of("limit", 1));
            Guard guard = resilience.guard("export");
            resilience.change("faults.export.fail", true);
            assertThatThrownBy(() -> guard.call(() -> "live")).isInstanceOf(InjectedFaultException.class);
        });
    }

    @Test
    void aDrillThatWouldReachNothingButHttpRulesIsRefused() {
        app.withPropertyValues(
                        "resilience.rate-limits.global.rate=1/s",
                        "resilience.rate-limits.tips.rate=1/s",
                        "resilience.http.rules.api.path=/api/**",
                        "resilience.http.rules.api.limits=global,tips")
                .run(context -> {
                    Resilience resilience = context.getBean(Resilience.class);
                    assertThatThrownBy(() -> resilience.change("faults.global.fail", true))
                            .hasMessageContaining("only HTTP rules");
                    resilience.change("faults.tips.fail", true);
                    assertThat(context.getBean(Shop.class).tips()).isEmpty();
                });
    }

    @Test
    void drillsDoNotCrowdTheKindsOutOfTheAnswerToAnUnknownKey() {
        app.run(context -> assertThatThrownBy(
                        () -> context.getBean(Resilience.class).change("store.type", "file"))
                .hasMessageContaining("degradation, faults, features"));
    }

    @Test
    void aDrillCannotBeStatedAtStartUpWhereItWouldNeverExpire() {
        assertThat(Apps.mistakesOf(app.withPropertyValues("resilience.faults.tips.fail=true")))
                .singleElement()
                .asString()
                .contains("faults.tips.fail");
    }

    @Test
    void noPlanContainsADrillUnlessFaultsAreAllowed() {
        Apps.with(Shop.class).run(context -> {
            NamedGuard<?> timeout = context.getBean(Engine.class).get(GuardKind.of(Kind.TIMEOUT), "tips");
            assertThat(timeout.companions()).isEmpty();
            assertThat(timeout.bind(new LambdaSite(Host.NONE)).policies())
                    .noneMatch(placed -> placed.policy() instanceof Drill);
            assertThatThrownBy(() -> context.getBean(Resilience.class).change("faults-allowed", true))
                    .isInstanceOf(IllegalArgumentException.class);
        });
    }
}
