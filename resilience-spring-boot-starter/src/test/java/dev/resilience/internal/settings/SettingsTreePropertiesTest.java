package dev.resilience.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Provide;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class SettingsTreePropertiesTest {
    @Provide
    Arbitrary<List<String>> paths() {
        return Arbitraries.of(
                        "rate-limits",
                        "rate",
                        "limits",
                        "retries",
                        "defaults",
                        "tenants",
                        "tiers",
                        "max",
                        "wait",
                        "id",
                        "it",
                        "unused",
                        "",
                        " ",
                        "-",
                        "0",
                        "[0]",
                        "[99999999999]",
                        "[-1]",
                        "[a.b]",
                        "[]",
                        "[",
                        "]",
                        "：",
                        "。",
                        "下单",
                        "\u200b",
                        "\ud83d")
                .list()
                .ofMaxSize(5);
    }

    @Provide
    Arbitrary<String> values() {
        return Arbitraries.of(
                "", " ", "5/s", "1s", "warn", "${", "${missing}", "${resilience.it}", "a：b", "å¼\u00a0", "\0");
    }

    @net.jqwik.api.Property(seed = "14", tries = 3000)
    void anyPropertyOrVariableIsReadOrListedAsAMistake(
            @ForAll("paths") List<String> path, @ForAll("values") String value, @ForAll boolean variable) {
        String key = "resilience." + String.join(".", path).replace(".[", "[");
        ConfigurableEnvironment environment = new AbstractEnvironment() {};
        environment
                .getPropertySources()
                .addFirst(
                        variable
                                ? new SystemEnvironmentPropertySource(
                                        "systemEnvironment",
                                        Map.of(key.replace('.', '_').toUpperCase(Locale.ROOT), value))
                                : new MapPropertySource("file", Map.of(key, value)));
        SettingsTree tree = new SettingsTree(environment);
        assertThat(List.of(tree.mistakes(), tree.unknown(variable)))
                .allSatisfy(mistakes -> assertThat(mistakes)
                        .allSatisfy(mistake -> assertThat(mistake)
                                .containsIgnoringCase("resilience")
                                .doesNotContainPattern("For input string|out of bounds|fromIndex|: null")));
    }
}
