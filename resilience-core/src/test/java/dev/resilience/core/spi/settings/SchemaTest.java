package dev.resilience.core.spi.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.Event;
import dev.resilience.core.Fixture;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.core.internal.engine.LambdaSite;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaTest extends Fixture {
    @Test
    void reportsEveryMistakeWithItsPlaceAndTheNearestName() {
        Map<String, SettingValue> stated = Map.of(
                "duraton",
                new SettingValue("1s", "application.yml:7"),
                "mode",
                new SettingValue("loud", "application.yml:8"));
        assertThatThrownBy(() -> engine.define(GuardKind.of(Kind.TIMEOUT), "pay", stated))
                .isInstanceOfSatisfying(
                        SettingsException.class,
                        thrown -> assertThat(thrown.mistakes())
                                .satisfiesExactlyInAnyOrder(
                                        each -> assertThat(each)
                                                .contains(
                                                        "timeouts.pay.duraton",
                                                        "application.yml:7",
                                                        "Did you mean \"duration\""),
                                        each -> assertThat(each)
                                                .contains("loud", "application.yml:8", "enforce, shadow, off"),
                                        each -> assertThat(each).contains("duration is missing")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            CIRCUIT_BREAKER | window=5 minimum-calls=10                 | minimum-calls 10 is more than the window of 5
            CIRCUIT_BREAKER | failure-rate=0%                           | no bad call
            CIRCUIT_BREAKER | failure-rate=150%                         | "150%"
            RATE_LIMIT      | rate=1/s algorithm=leaky-bucket           | must state max-wait
            RATE_LIMIT      | rate=1/s algorithm=fixed-window burst=5   | has no burst
            RATE_LIMIT      | rate=1/d burst=1000000                    | 50 years
            RATE_LIMIT      | rate=1/s tiers=5/s                        | tiers.<name>
            TIMEOUT         | duration=0                                | duration is 0
            BULKHEAD        | limit=0                                   | at least 1
            RETRY           | backoff=1m                                | longer than max-backoff
            FEATURE         | priority=P0 state=off                     | cannot be switched off
            FEATURE         | writes=true stale=1m                      | must not pretend
            """)
    void settingsThatCannotWorkAreRefused(Kind kind, String settings, String message) {
        assertThatThrownBy(() -> define(kind, settings))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(message);
    }

    @Test
    void namesMatchWithoutRegardToDashesOrCase() {
        define(Kind.RATE_LIMIT, "per-user", "RATE=1/s MAXWAIT=1s");
        resilience.change("resilience.RATE_LIMITS.PERUSER.maxWait", Duration.ofSeconds(2));
        assertThat(engine.get(GuardKind.of(Kind.RATE_LIMIT), "Per_User").effective())
                .containsEntry("max-wait", new SettingValue("2s", "run-time change"))
                .containsEntry("rate", new SettingValue("1/s", "code"))
                .containsEntry("algorithm", new SettingValue("token-bucket", "built-in default"));
        assertThatThrownBy(() -> define(Kind.RATE_LIMIT, "peruser", "rate=1/s"))
                .hasMessageContaining("already defined");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            features.payment.state    | off  | cannot be switched off
            features.payment.priority | P2   | cannot be changed at run time
            features.payment.fallback | none | cannot be changed at run time
            features.paymnt.state     | on   | Did you mean "payment"
            feature.payment.state     | on   | Did you mean "features"
            features.payment          | on   | features.payment: the key must end in a setting
            degradation.level         | P0   | must be one of
            """)
    void anInvalidChangeIsRefusedAndTheOldRuleHolds(String key, String value, String message) {
        define(Kind.FEATURE, "payment", "priority=P0");
        NamedGuard<?> payment = engine.get(GuardKind.of(Kind.FEATURE), "payment");
        Object before = payment.settings();
        assertThatThrownBy(() -> resilience.change(key, value))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
        assertThat(payment.settings()).isSameAs(before);
        assertThat(events).isEmpty();
    }

    @Test
    void everyChangeOfAValueIsAnnouncedEvenPastAListenerThatThrows() {
        define(Kind.CIRCUIT_BREAKER, "");
        resilience.addListener(event -> {
            throw new IllegalStateException();
        });
        resilience.change("circuit-breakers.it.slow-call", "PT2S");
        resilience.change("circuit-breakers.it.slow-call", "2000ms");
        resilience.reset("circuit-breakers.it.slow-call");
        assertThat(details(Event.Type.SETTING_CHANGED))
                .containsExactly("slow-call is now 2s", "slow-call is now unset");
    }

    @Test
    void staleValuesPerUserNeedAWayToKnowUsers() {
        try (Resilience plain = Resilience.create(clock)) {
            plain.define(Kind.FEATURE, "it", Map.of("stale", "1m"));
            assertThatThrownBy(() -> plain.guard("it")).hasMessageContaining("no way to know its users");
        }
    }

    @Test
    void aSiteKeepsItsStatedSettingsAfterTheGuardHasChanged() {
        Map<String, SettingValue> first = Map.of("duration", new SettingValue("1s", "test"));
        NamedGuard<?> guard = engine.define(GuardKind.of(Kind.TIMEOUT), "pay", first);
        Object oneSecond = guard.settings();
        Map<String, SettingValue> second = Map.of("duration", new SettingValue("2s", "test"));
        guard.restate(second);

        assertThat(guard.bind(first, new LambdaSite(engine.host())).settings()).isEqualTo(oneSecond);
        assertThat(guard.bind(second, new LambdaSite(engine.host())).settings())
                .isEqualTo(guard.settings())
                .isNotEqualTo(oneSecond);
    }
}
