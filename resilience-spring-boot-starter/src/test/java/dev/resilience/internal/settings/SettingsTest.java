package dev.resilience.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Priority;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;

@ExtendWith(OutputCaptureExtension.class)
class SettingsTest {
    @TempDir
    Path folder;

    static class Payments {
        @Degradable(name = "payments", priority = Priority.P1)
        @RateLimited(name = "orders-per-user", rate = "60/m", burst = 5)
        @CircuitBreaker(name = "payments", probes = 2, window = "50")
        @Timeout(name = "payments", duration = "1s")
        void pay(long userId) {}
    }

    private static SettingValue setting(ApplicationContext context, String key) {
        Engine.Address address = context.getBean(Engine.class).address(key);
        return address.owner().effective().get(address.setting());
    }

    private ConfigurableApplicationContext start(String yaml) throws IOException {
        Path file = Files.writeString(folder.resolve("application.yml"), yaml);
        return new SpringApplicationBuilder(Payments.class, ResilienceAutoConfiguration.class)
                .web(WebApplicationType.NONE)
                .run("--spring.config.location=" + file.toUri());
    }

    @Test
    void eachSettingComesFromTheHighestLayerThatStatesIt() {
        Apps.with(Payments.class)
                .withPropertyValues(
                        "resilience.defaults.circuit-breakers.open-for=5s",
                        "resilience.defaults.circuit-breakers.probes=9",
                        "resilience.circuit-breakers.payments.window=10",
                        "resilience.circuit-breakers.payments.slow-call=2s")
                .run(context -> {
                    context.getBean(Resilience.class).change("circuit-breakers.payments.slow-call", "3s");
                    assertThat(Stream.of("failure-rate", "open-for", "probes", "window", "slow-call")
                                    .map(key -> setting(context, "circuit-breakers.payments." + key)
                                            .text()))
                            .containsExactly("50%", "5s", "2", "10", "3s");
                    assertThat(setting(context, "circuit-breakers.payments.probes")
                                    .origin())
                            .isEqualTo("@CircuitBreaker on Payments.pay(long)");
                });
    }

    @Test
    void yamlWorksAsPeopleTypeIt() throws IOException {
        try (var context = start("""
                resilience:
                  degradation:
                    level: p3
                    readOnly: off
                  business-errors:
                    - java.io.IOException
                    - java.lang.IllegalStateException
                  features:
                    payments:
                      state: off
                  rateLimits:
                    Orders_Per_User:
                      rate: 100 / Second
                      mode: off
                      per: "#userId"
                  circuit-breakers:
                    payments:
                      failureRate: 40
                      open-for: PT2S
                  timeouts:
                """)) {
            assertThat(Stream.of(
                                    "degradation.level",
                                    "degradation.read-only",
                                    "features.payments.state",
                                    "rate-limits.orders-per-user.rate",
                                    "rate-limits.orders-per-user.mode",
                                    "circuit-breakers.payments.failure-rate",
                                    "circuit-breakers.payments.open-for")
                            .map(key -> setting(context, key).text()))
                    .containsExactly("P3", "none", "off", "100/s", "off", "40%", "2s");
            assertThat(context.getBean(SettingsTree.class).starter().businessErrors())
                    .containsExactly(IOException.class, IllegalStateException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"RESILIENCE_RATELIMITS_ORDERSPERUSER_MAXWAIT", "RESILIENCE_RATE_LIMITS_ORDERS_PER_USER_MAX_WAIT"
            })
    void anEnvironmentVariableOverridesTheFile(String variable) {
        Apps.with(Payments.class)
                .withPropertyValues("resilience.rate-limits.orders-per-user.max-wait=1s")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource(
                                "test-systemEnvironment",
                                Map.of(
                                        variable,
                                        "2s",
                                        "RESILIENCE_SERVICE_HOST",
                                        "set by a platform",
                                        "RESILIENCE_DEGRADATION_READ_ONLY",
                                        "P2"))))
                .run(context -> {
                    assertThat(setting(context, "rate-limits.orders-per-user.max-wait")
                                    .text())
                            .isEqualTo("2s");
                    assertThat(setting(context, "degradation.read-only").text()).isEqualTo("P2");
                });
    }

    @Test
    void theReportListsEveryMistakeWithItsFileAndLine(CapturedOutput output) {
        assertThatThrownBy(() -> start("""
                resilience:
                  timout:
                    payments:
                      duration: 1s
                  circuit-breakers:
                    paymnts:
                      window: 10
                    payments:
                      failure-rate: 0.5
                  rate-limits:
                    orders-per-user:
                      per: #userId
                """)).hasRootCauseInstanceOf(SettingsException.class);
        assertThat(output.getAll())
                .contains("APPLICATION FAILED TO START", "have 4 mistakes")
                .containsPattern("timout.*application.yml.* - 4:17.*Did you mean \"timeouts\"")
                .containsPattern("paymnts.*application.yml.* - 7:15.*Did you mean \"payments\"")
                .containsPattern("failure-rate.* - 9:21.*Write 50% or 0.5%")
                .containsPattern("per = \"\".*a # starts a comment");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            circuit-breakers.payments.minimum-calls=60 | minimum-calls 60 is more than the window of 50
            circuit-breakers.payments.failure-rate=150% | from 0% to 100%
            circuit-breakers.payments.windw=5 | Did you mean "window"?
            circuit-breakers.payments.ignore=no.Such | there is no class no.Such
            timeouts.payments.duration=-1s | cannot be negative
            timeouts.payments.duration=5 | Write 5ms or 5s
            timeouts.payments=5s | resilience.timeouts.<name>.duration
            timeouts.payments.duration=${nowhere} | nowhere
            timeouts.payments.pointcut=nonsense( | write an AspectJ expression
            timeouts.other.pointcut=within(no.such.*) | its pointcut matches no method
            rate-limits.orders-per-user.algorithm=sliding-window | has no burst
            rate-limits.orders-per-user.per=userId | an expression such as "#userId"
            rate-limits.alone.standalone=true | rate is missing
            defaults.features.priority=P1 | this has no default
            defaults.timeout.duration=1s | Did you mean "timeouts"?
            degradation=P3 | the key must end in a setting. Known: level, read-only
            degradation.level=P0 | one of: none, P3, P2, P1
            degradation.read-only=true | one of: none, P3, P2, P1, all
            http.status.overload=503 | Did you mean "overloaded"?
            rate-limits.orders-per-user.per='#userId' | Remove the quotes
            enabled=flase | true or false
            """)
    void aBadSettingStopsStartUp(String property, String message) {
        assertThat(Apps.mistakesOf(Apps.with(Payments.class).withPropertyValues("resilience." + property)))
                .singleElement()
                .asString()
                .contains(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"resilience.unused=warn", "spring.boot.enableautoconfiguration=false"})
    void anUnusedEntryOnlyWarnsWhereBeansAreLeftOut(String property, CapturedOutput output) {
        Apps.with()
                .withPropertyValues(property, "resilience.timeouts.absent.duration=1s")
                .run(context -> {
                    assertThat(context).hasNotFailed();
                    assertThat(output).contains("resilience.timeouts.absent", "nothing uses this name");
                });
    }

    @Test
    void quotesThatAPropertiesFileKeepsAreTakenOff() {
        Apps.with(Payments.class)
                .withPropertyValues(
                        "resilience.rate-limits.orders-per-user.per=\"#userId\"",
                        "resilience.rate-limits.orders-per-user.burst=\"1\"")
                .run(context -> {
                    Payments payments = context.getBean(Payments.class);
                    payments.pay(1);
                    payments.pay(2);
                    assertThatThrownBy(() -> payments.pay(1)).isInstanceOf(RateLimitedException.class);
                });
    }

    @Test
    void anEntryWhoseBeanIsMockedOnlyWarns(CapturedOutput output) {
        Apps.with()
                .withBean(Runnable.class, () -> Mockito.mock(Runnable.class))
                .withPropertyValues("resilience.timeouts.mocked.duration=1s")
                .run(context -> {
                    assertThat(context).hasNotFailed();
                    assertThat(output).contains("resilience.timeouts.mocked");
                });
    }
}
