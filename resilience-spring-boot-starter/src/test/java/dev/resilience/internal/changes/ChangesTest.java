package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.LEVEL;
import static dev.resilience.internal.changes.Shop.RATE;
import static dev.resilience.internal.changes.Shop.forMinutes;
import static dev.resilience.internal.changes.Shop.history;
import static dev.resilience.internal.changes.Shop.setting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.changes.Version;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.audit.listener.AuditApplicationEvent;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.event.EventListener;

class ChangesTest {
    private final ApplicationContextRunner app = Apps.with(Shop.class);

    static class Heard {
        final List<Version> versions = new ArrayList<>();
        final List<AuditApplicationEvent> audits = new ArrayList<>();

        @EventListener
        void on(Version version) {
            versions.add(version);
            throw new IllegalStateException("a listener's own fault");
        }

        @EventListener
        void on(AuditApplicationEvent audit) {
            audits.add(audit);
        }
    }

    @Test
    void aChangeIsPublishedAndAuditedWithWhoWhyAndBothValues() {
        app.withBean(Heard.class).run(context -> {
            context.getBean(ChangeService.class)
                    .change(
                            Map.of("resilience.RATE_LIMITS.Search.rate", "60 / min"),
                            new ChangeRequest("ann", "the\nbig\u202esale", null, false));
            Heard heard = context.getBean(Heard.class);
            assertThat(heard.versions).singleElement().satisfies(version -> {
                assertThat(version.version()).isEqualTo(1);
                assertThat(version.reason()).isEqualTo("the big sale");
                assertThat(version.edits()).containsExactly(new Version.Edit(RATE, "1/h", "60/m"));
            });
            assertThat(heard.audits)
                    .singleElement()
                    .satisfies(audit ->
                            assertThat(audit.getAuditEvent().getPrincipal()).isEqualTo("ann"));
        });
    }

    @Test
    void theResilienceBeanMakesVersionsLikeAnyOperator() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P3"), forMinutes(5));
            context.getBean(Resilience.class).change(LEVEL, "P1");
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
            assertThat(setting(context, LEVEL)).isEqualTo("P1");
            context.getBean(Resilience.class).reset(LEVEL);
            assertThat(setting(context, LEVEL)).isEqualTo("none");
            assertThat(history(changes)).extracting("by").containsExactly("code", "code", "ann");
        });
    }

    @Test
    void aRollbackReturnsToAnyKeptVersionAndCanItselfBeUndone() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            Random random = new Random(1);
            List<String> states = new ArrayList<>(List.of("1/h none"));
            for (int i = 1; i <= 90; i++) {
                int target = random.nextInt(i);
                int step = random.nextInt(4);
                switch (step) {
                    case 0 -> changes.change(Map.of(RATE, i + "/s"), ANN);
                    case 1 -> changes.change(Map.of(LEVEL, "P" + (1 + i % 3)), ANN);
                    case 2 -> changes.change(Collections.singletonMap(i % 2 == 0 ? RATE : LEVEL, null), ANN);
                    default ->
                        assertThat(changes.rollback(target, ANN).version()).isEqualTo(i);
                }
                states.add(setting(context, RATE) + " " + setting(context, LEVEL));
                if (step == 3) {
                    assertThat(states.get(i)).isEqualTo(states.get(target));
                }
            }
        });
    }

    @Test
    void historyIsBoundedAndKeepsWhatIsInForce() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P2"), ANN);
            IntStream.rangeClosed(2, 150).forEach(i -> changes.change(Map.of(RATE, i + "/s"), ANN));
            assertThat(history(changes)).hasSize(100);
            assertThatThrownBy(() -> changes.rollback(49, ANN)).hasMessageContaining("50 to 150 are kept");
            changes.rollback(50, ANN);
            assertThat(List.of(setting(context, RATE), setting(context, LEVEL))).containsExactly("50/s", "P2");
        });
    }

    @Test
    void aChangeToSeveralOwnersIsAllOrNothing() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P1", "features.checkout.priority", "P3"), ANN))
                    .hasMessageContaining("core path");
            assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P1", "rate-limits.search.shared", "true"), ANN))
                    .hasMessageContaining("shared");
            assertThat(setting(context, LEVEL)).isEqualTo("none");
            assertThat(history(changes)).isEmpty();
        });
    }

    @Test
    void aChangeThatWouldKeepAnotherFromExpiringIsRefused() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of("circuit-breakers.gateway.minimum-calls", "2"), forMinutes(5));
            Map<String, String> window = Map.of("circuit-breakers.gateway.window", "5");
            assertThatThrownBy(() -> changes.change(window, ANN)).hasMessageContaining("Once a change expires");
            changes.change(window, forMinutes(4));
        });
    }

    @Test
    void anExpiryIsAVersionAndARollbackDoesNotReviveWhatExpired() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P1"), forMinutes(5));
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
            assertThat(history(changes).get(0))
                    .containsEntry("action", "expiry")
                    .containsEntry("edits", List.of(Map.of("key", LEVEL, "old", "P1", "new", "none")));
            changes.rollback(1, ANN);
            assertThat(setting(context, LEVEL)).isEqualTo("none");
            assertThat(context.getBean(ManualTime.class).timers()).isZero();
        });
    }

    @Test
    void aResetAndARollbackCanExpireToo() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P1"), ANN);
            for (Runnable lift : List.<Runnable>of(
                    () -> changes.rollback(0, forMinutes(1)),
                    () -> changes.change(Collections.singletonMap(LEVEL, null), forMinutes(1)))) {
                lift.run();
                assertThat(setting(context, LEVEL)).isEqualTo("none");
                context.getBean(ManualTime.class).advance(Duration.ofMinutes(1));
                assertThat(setting(context, LEVEL)).isEqualTo("P1");
            }
        });
    }
}
