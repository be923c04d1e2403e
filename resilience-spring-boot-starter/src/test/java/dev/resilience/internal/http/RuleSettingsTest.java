package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.web.Canaries;
import dev.resilience.web.LoudestCallers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class RuleSettingsTest {
    private static ApplicationContextRunner with(String settings) {
        return Apps.with()
                .withPropertyValues(Stream.of(settings.split(";"))
                        .map(each -> "resilience." + each.strip())
                        .toArray(String[]::new));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            http.rules.a.path=/a; http.rules.a.limits=ip; http.rules.a.timout=1s; rate-limits.ip.rate=1/s | Did you mean "timeout"?
            http.rules.a.path=/a; http.rules.a.limits=per-ip,per-ipp; rate-limits.per-ip.rate=1/s | Did you mean "per-ip"?
            http.rules.a.path=/a | this rule does nothing
            http.rules.a.priority=P1 | path is missing
            http.rules.a.path=GET /a; http.rules.a.priority=P1 | is not a path
            http.rules.a.path=/a/{id; http.rules.a.priority=P1 | Write a pattern such as
            http.rules.a.path=/a; http.rules.a.priority=P1; http.rules.a.methods=POTS | Did you mean "POST"?
            http.rules.a.path=/a; http.rules.a.timeout=5 | unit
            http.rules.a=/a | a value needs an entry and a setting
            http.rules.a.path=/a; http.rules.a.limits=l; rate-limits.l.rate=1/s; rate-limits.l.per=#id | a request has no arguments
            http.rules.a.path=/a; http.rules.a.limits=l; rate-limits.l.rate=1/s; rate-limits.l.per=tenant | no way to know its tenants
            http.tenant=header:X-Tenant | any client can write
            http.trusted-proxies=proxy.example | Host names are not looked up
            http.trusted-proxies=10.1 | is not an address
            http.trusted-proxies=010.0.0.1 | is not an address
            http.trusted-peers=0.0.0.0/0 | would trust every client
            http.allow=header:X-Vip=1 | A caller can write any header
            http.deny=spammer | does not say what it is
            http.deny=tenant:acme | no way to know its tenants
            http.canaries.c.share=150% | from 0% to 100%
            http.canaries.c.include=cookie:beta | needs a name and a value
            http.tenant=claim:t; tenants[0].id=a; tenants[1].id=a | listed twice
            http.tenant=claim:t; tenants.acme.tier=gold | tenants are a list
            """)
    void aMistakeIsReportedOnceWithItsPlaceAndItsFix(String settings, String expected) {
        assertThat(Apps.mistakesOf(with(settings)))
                .singleElement()
                .asString()
                .contains(expected, "from property source");
    }

    @Test
    void aMisspeltLimitIsPointedToAnEntryThatNothingElseUses() {
        assertThat(Apps.mistakesOf(
                        with("http.rules.a.path=/a; http.rules.a.limits=per-ipp; rate-limits.per-ip.rate=1/s")))
                .anyMatch(
                        mistake -> mistake.contains("no \"per-ipp\" among the rate-limits. Did you mean \"per-ip\"?"));
    }

    @Test
    void listsAreReadAsPeopleTypeThem() {
        with("http.deny[0].ip=192.0.2.7; http.deny[1]=2001:db8::/32; http.deny[2]=User: ann; http.allow=; http.trusted-proxies=ip:10.0.0.7/24")
                .run(context -> {
                    HttpSettings http = context.getBean(HttpSettings.class);
                    assertThat(http.deny()).containsExactlyInAnyOrder("ip:192.0.2.7", "2001:db8::/32", "User: ann");
                    assertThat(http.allow()).isEmpty();
                    assertThat(http.trustedProxies()).hasToString("10.0.0.0/24");
                });
    }

    @Test
    void anEnvironmentVariableOverridesOneSettingOfARule() {
        with("http.rules.my-api.path=/a; http.rules.my-api.timeout=1s")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource(
                                "systemEnvironment", Map.of("RESILIENCE_HTTP_RULES_MY_API_TIMEOUT", "2s"))))
                .run(context -> assertThat(context.getBean(Engine.class)
                                .get(GuardKind.of(Kind.TIMEOUT), "http-my-api")
                                .effective()
                                .get("duration")
                                .text())
                        .isEqualTo("2s"));
    }

    @Test
    void aProfilesTenantsReplaceTheWholeList() {
        with("tenants[0].id=acme; tenants[0].tier=gold; http.tenant=claim:t")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new MapPropertySource("profile", Map.of("resilience.tenants[0].id", "other"))))
                .run(context -> assertThat(context.getBean(SettingsTree.class).claim("tenants"))
                        .containsOnlyKeys("0.id"));
    }

    @Test
    void anUnknownCanaryIsAnErrorAndOutsideARequestNobodyIsInOne() {
        with("http.canaries.search.share=100%").run(context -> {
            Canaries canaries = context.getBean(Canaries.class);
            assertThat(canaries.includes("search")).isFalse();
            assertThatThrownBy(() -> canaries.includes("serch")).hasMessageContaining("Did you mean \"search\"?");
        });
    }

    @Test
    void aLoudCallerStandsOutAmongAMillionAndIsForgottenAfterAMinute() {
        ManualTime time = new ManualTime();
        LoudestCallers loudest = new LoudestCallers(time);
        for (int i = 0; i < 1_000_000; i++) {
            loudest.count(false, null, i % 100 == 0 ? "loud".repeat(100) : "user" + i, null);
        }

        List<LoudestCallers.Count> all = loudest.top(10_000).byRequests();
        assertThat(all).hasSizeLessThanOrEqualTo(512);
        assertThat(all.get(0).count()).isBetween(7_000L, 10_000L);
        assertThat(all.get(0).caller()).hasSizeLessThan(280);
        time.advance(Duration.ofSeconds(60));
        assertThat(loudest.top(5).byRequests()).isEmpty();
    }
}
