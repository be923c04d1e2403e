package dev.resilience.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.resilience.Apps;
import dev.resilience.core.Resilience;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

class OverrideKeysTest {
    private static final ApplicationContextRunner APP = Apps.with()
            .withPropertyValues(
                    "resilience.rate-limits.hot-sku.rate=20/h",
                    "resilience.rate-limits.hot-sku.per=#key",
                    "resilience.rate-limits.hot-sku.standalone=true");

    private static long admitted(ApplicationContext context, String key) {
        return IntStream.range(0, 30)
                .filter(i ->
                        context.getBean(Resilience.class).limiter("hot-sku").tryAcquire(key, 1))
                .count();
    }

    private static ApplicationContextRunner withVariables(Map<String, Object> variables) {
        return APP.withInitializer(context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)));
    }

    @Test
    void yamlKeepsEachKeyAsItWasTyped() throws IOException {
        var sources = new YamlPropertySourceLoader()
                .load("yaml", new ByteArrayResource("""
                resilience.rate-limits.hot-sku:
                  overrides:
                    SKU-1: 1/h
                    sku_1: 2/h
                    007: 3/h
                    1.10: 4/h
                    "[8]": 5/h
                    a.b c: 6/h
                    茅台ＸＯ: 7/h
                    user:ann: 8/h
                    no: 9/h
                    "/items/[id]": 10/h
                """.getBytes(StandardCharsets.UTF_8), "application.yml"));
        APP.withInitializer(
                        context -> context.getEnvironment().getPropertySources().addFirst(sources.get(0)))
                .run(context -> assertThat(Stream.of(
                                        "SKU-1",
                                        "sku_1",
                                        "007",
                                        "1.10",
                                        "8",
                                        "a.b c",
                                        "茅台ＸＯ",
                                        "user:ann",
                                        "no",
                                        "/items/[id]",
                                        "sku1")
                                .map(key -> admitted(context, key)))
                        .containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L, 20L));
    }

    @Test
    void aVariableNamesOnlyAKeyOfDigits() {
        withVariables(Map.of("RESILIENCE_RATE_LIMITS_HOT_SKU_OVERRIDES_1001", "2/h"))
                .run(context -> assertThat(admitted(context, "1001")).isEqualTo(2));
        assertThat(Apps.mistakesOf(withVariables(Map.of("RESILIENCE_RATELIMITS_HOTSKU_OVERRIDES_SKU1", "2/h"))))
                .singleElement()
                .asString()
                .contains("exact text");
    }

    @Test
    void aLimitsOwnNameMayEndInOverrides() {
        withVariables(Map.of(
                        "RESILIENCE_RATE_LIMITS_PRICE_OVERRIDES_RATE",
                        "2/h",
                        "RESILIENCE_RATE_LIMITS_PRICE_OVERRIDES_STANDALONE",
                        "true"))
                .run(context -> assertThat(context.getBean(Resilience.class)
                                .limiter("price-overrides")
                                .tryAcquire(null, 2))
                        .isTrue());
    }

    @Test
    void changesToKeysThatLookAlikeStayApart() {
        APP.run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.change("resilience.rateLimits.hotSku.overrides.A-1", "1/h");
            resilience.change("rate-limits.hot-sku.overrides.a1", "2/h");
            resilience.change("rate-limits．hot-sku．overrides．Ａ-1", "3/h");
            resilience.change("rate-limits.hot-sku.overrides.A1", "4/h");
            resilience.reset("rate-limits.hot-sku.overrides[A1]");
            assertThat(Stream.of("A-1", "a1", "Ａ-1", "A1").map(key -> admitted(context, key)))
                    .containsExactly(1L, 2L, 3L, 20L);
        });
    }

    @Test
    void anAddressMatchesInAnyOfItsForms() {
        APP.withPropertyValues("resilience.rate-limits.hot-sku.per=ip").run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.change("rate-limits.hot-sku.overrides.ip:2001:DB8:0:0::7", "1/h");
            resilience.change("rate-limits.hot-sku.overrides.::ffff:192.0.2.7", "2/h");
            assertThat(Stream.of("2001:db8::/64", "192.0.2.7").map(key -> admitted(context, key)))
                    .containsExactly(1L, 2L);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> resilience.change("rate-limits.hot-sku.overrides.10.0.0.0/8", "1/h"))
                    .withMessageContaining("is a range");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> resilience.change("rate-limits.hot-sku.overrides.user:ann", "1/h"))
                    .withMessageContaining("not an address");
        });
    }
}
