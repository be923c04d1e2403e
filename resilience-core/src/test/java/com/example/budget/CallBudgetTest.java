package com.example.budget;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.reactor.ReactorGuard;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** A new kind of guard needs one class and one line in META-INF/services, and no change to the core. */
class CallBudgetTest {
    private final Engine engine = Engine.create(new ManualTime(), Host.NONE);
    private final Resilience resilience = engine.resilience();
    private final GuardKind budgets = GuardKind.find("budgets").orElseThrow();
    private final NamedGuard<?> budget = engine.define(budgets, "sms", Map.of("calls", new SettingValue("1", "test")));

    private String send() {
        return resilience.guard("sms").call(() -> "sent", refusal -> "later");
    }

    @Test
    void itTakesItsPlaceAmongTheBuiltInGuards() {
        resilience.define(Kind.RETRY, "sms", Map.of("backoff", "0ms"));
        AtomicInteger attempts = new AtomicInteger();
        assertThat(resilience.guard("sms").call(() -> 6 / attempts.getAndIncrement()))
                .isEqualTo(6);
        assertThat(budget.state()).containsEntry("used", 1);
        assertThat(send()).isEqualTo("later");
        assertThat(budget.counts().get("refused").sum()).isOne();
    }

    @Test
    void itGuardsFuturesAndPublishersWithNoCodeForThem() {
        Guard guard = resilience.guard("sms");
        assertThat(ReactorGuard.mono(guard, () -> Mono.just("sent")).block()).isEqualTo("sent");
        assertThatThrownBy(guard.callAsync(() -> CompletableFuture.completedFuture("sent"))::join)
                .hasCauseInstanceOf(CallBudget.Spent.class);
    }

    @Test
    void itHasModesAndRunTimeChangesWithNoCodeForThem() {
        send();
        resilience.change("budgets.sms.mode", "shadow");
        assertThat(send()).isEqualTo("sent");
        resilience.change("budgets.sms.mode", "off");
        assertThat(send()).isEqualTo("sent");
        assertThat(budget.counts().get("shadowed").sum()).isOne();

        resilience.reset("budgets.sms.mode");
        resilience.change("budgets.sms.calls", 2);
        assertThat(List.of(send(), send())).containsExactly("sent", "later");
        assertThatThrownBy(() -> resilience.change("budgets.sms.cals", 3))
                .hasMessageContaining("Did you mean \"calls\"?");
    }

    @Test
    void itUsesNothingInternal() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.resilience..internal..")
                .check(new ClassFileImporter().importPackagesOf(CallBudget.class));
    }
}
