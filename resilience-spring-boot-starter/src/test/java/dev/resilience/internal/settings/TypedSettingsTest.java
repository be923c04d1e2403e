package dev.resilience.internal.settings;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.CompositePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.FileSystemResource;

/** Settings as Boot's own loaders read them from files that people have typed. */
@ExtendWith(OutputCaptureExtension.class)
class TypedSettingsTest {
    @TempDir
    Path folder;

    private PropertySource<?> yaml(String text) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "application", ".yml"), text.replace("\\n", "\n"));
        return new YamlPropertySourceLoader()
                .load(file.toString(), new FileSystemResource(file))
                .get(0);
    }

    private PropertySource<?> properties(String text, Charset charset) throws IOException {
        Path file = Files.writeString(folder.resolve("application.properties"), text, charset);
        return new PropertiesPropertySourceLoader()
                .load("properties", new FileSystemResource(file))
                .get(0);
    }

    private static PropertySource<?> variables(Map<String, Object> variables) {
        return new SystemEnvironmentPropertySource("systemEnvironment", variables);
    }

    private static SettingsTree tree(PropertySource<?>... highestFirst) {
        ConfigurableEnvironment environment = new StandardEnvironment();
        Stream.of(highestFirst).forEach(environment.getPropertySources()::addLast);
        return new SettingsTree(environment);
    }

    private static Map<String, String> stated(SettingsTree tree) {
        assertThat(tree.mistakes()).isEmpty();
        Map<String, String> all = new TreeMap<>();
        tree.entries()
                .values()
                .forEach(entry ->
                        entry.settings().forEach((name, value) -> all.put(entry.key() + "." + name, value.text())));
        tree.sectionProperties().forEach((key, value) -> all.put(key, value.text()));
        return all;
    }

    private static List<String> mistakesOf(PropertySource<?> source) {
        return Apps.mistakesOf(Apps.with()
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addFirst(source)));
    }

    @Test
    void namesKeepTheirChineseInEverySource() throws IOException {
        SettingsTree tree = tree(
                variables(
                        Map.of("RESILIENCE_RATE_LIMITS_API_查询_RATE", "600/s", "RESILIENCE_RATELIMITS_支付_RATE", "7/s")),
                properties("resilience.rate-limits.api-\\u4e0b\\u5355.burst=2", ISO_8859_1),
                yaml("""
                        resilience:
                          rate-limits:
                            api-下单:
                              rate: 5/s
                              tiers: {金牌: 50/s, 银牌: 20/s}
                            api-查询:
                              rate: 500/s
                            "[退款]":
                              ｒａｔｅ: 1/s
                          http.rules:
                            下单.path: /a
                            查询.path: /b
                        """));
        assertThat(stated(tree))
                .isEqualTo(Map.of(
                        "rate-limits.api-下单.rate", "5/s",
                        "rate-limits.api-下单.burst", "2",
                        "rate-limits.api-下单.tiers.金牌", "50/s",
                        "rate-limits.api-下单.tiers.银牌", "20/s",
                        "rate-limits.api-查询.rate", "600/s",
                        "rate-limits.支付.rate", "7/s",
                        "rate-limits.退款.rate", "1/s",
                        "http.rules.下单.path", "/a",
                        "http.rules.查询.path", "/b"));
    }

    @Test
    void keysThatDifferOnlyInWhereTheNameEndsBothHold() throws IOException {
        PropertySource<?> file = yaml("""
                resilience:
                  retries:
                    pay.max-backoff: 1s
                    pay-max.backoff: 2s
                  rate-limits.api.tiers: {gold-plus: 1/s, "[v1.0]": 2/s, v10: 3/s}
                """);
        assertThat(stated(tree(file)))
                .containsEntry("retries.pay.max-backoff", "1s")
                .containsEntry("retries.pay-max.backoff", "2s")
                .containsEntry("rate-limits.api.tiers.v1.0", "2/s")
                .containsEntry("rate-limits.api.tiers.v10", "3/s");
        PropertySource<?> variables = variables(Map.of(
                "RESILIENCE_RETRIES_PAY_MAX_BACKOFF", "3s", "RESILIENCE_RATE_LIMITS_API_TIERS_GOLD_PLUS", "9/s"));
        assertThat(stated(tree(variables, file)))
                .containsEntry("retries.pay.max-backoff", "3s")
                .containsEntry("retries.pay-max.backoff", "2s")
                .containsEntry("rate-limits.api.tiers.goldplus", "9/s");
    }

    @Test
    void twoSpellingsOfOneKeyMustAgreeInOneFileAndOverrideAcrossFiles() throws IOException {
        String one = "resilience.rate-limits.a-bc.rate: 1/s\n";
        String other = "resilience.rateLimits.ab-c.rate: 2/s\n";
        assertThat(tree(yaml(one + other)).mistakes())
                .singleElement()
                .asString()
                .containsPattern("a-bc.* - 1:.*ab-c.* - 2:.*are the same setting");
        CompositePropertySource server = new CompositePropertySource("config server");
        server.addPropertySource(yaml(one));
        server.addPropertySource(yaml(other));
        assertThat(stated(tree(server))).isEqualTo(Map.of("rate-limits.a-bc.rate", "1/s"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"api/orders", "api+", "api🙂"})
    void aNameWithASignThatBootWouldDropIsRefused(String name) throws IOException {
        assertThat(tree(yaml("resilience.rate-limits." + name + ".rate: 1/s")).mistakes())
                .singleElement()
                .asString()
                .contains("the name \"" + name + "\" is not valid");
    }

    @Test
    void variablesKeepTheApplicationsPrefix() {
        ConfigurableEnvironment environment = new StandardEnvironment();
        environment
                .getPropertySources()
                .addLast(variables(Map.of(
                        "SHOP_RESILIENCE_RETRIES_支付_ATTEMPTS", "2", "OTHER_RESILIENCE_RETRIES_PAY_ATTEMPTS", "9")));
        SpringApplicationBuilder application = new SpringApplicationBuilder(Object.class)
                .web(WebApplicationType.NONE)
                .environment(environment)
                .environmentPrefix("shop");
        try (var context = application.run()) {
            assertThat(stated(new SettingsTree(context.getEnvironment())))
                    .isEqualTo(Map.of("retries.支付.attempts", "2"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            resilience：\\n  degradation：\\n    level：P2                 | full-width colon
            resilience.degradation.level：P2                               | full-width colon
            resilience： degradation.level: P2                             | full-width colon
            resilience:\\n  degradation：\\n    level：P2                  | full-width colon
            resilience:\\n  degradation:\\n    level：P2                   | full-width colon
            resilience:\\n  degradation:\\n    level:\u00a0P2              | no-break space
            resilience:\\n  degradation: {level：P2}                       | full-width colon
            resilience:\\n  rate-limits:\\n    下单：\\n      rate：5/s     | full-width colon
            resilience:\\n  rate-limits:\\n    api:\\n      rate：5/s      | full-width colon
            resilience:\\n  defaults:\\n    retries:\\n      attempts：2   | full-width colon
            resilience:\\n  http:\\n    deny：ip:192.0.2.1                 | full-width colon
            resilience:\\n  store:\\n    type：file                        | full-width colon
            resilience:\\n  enabled:false                                  | a colon and a space
            resilience.degradation.level=P2                                | a colon and a space
            resilience:\\n\u3000degradation:\\n\u3000\u3000level: P2       | indented with
            resilience:\\n  degradation:\\n\u00a0\u00a0\u00a0level: P2     | indented with
            resilience:\\n  degradation:\\n  \u3000level: P2               | indented with
            """)
    void yamlThatWasReadAsSomethingElseStopsStartUp(String text, String cause) throws IOException {
        assertThat(mistakesOf(yaml(text))).anyMatch(mistake -> mistake.contains(cause));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a: 1\\nresilience：\\n  degradation:\\n    level: P2                | line 2: "resilience："
            a:\\n  - id:\u00a0b\\n    uri: c                                     | line 2: "- id:
            resilience：\\n  degradation:\\n    level: P2                       | line 1: "resilience："
            resilience:\\n  degradation:\\n    read-only: P2\\n    level：P2\\n | line 4: "level：P2"
            """)
    void aSyntaxErrorNamesTheLineWithTheFullWidthColon(String text, String cause, CapturedOutput output)
            throws IOException {
        Path file = Files.writeString(folder.resolve("application.yml"), text.replace("\\n", "\n"));
        assertThatThrownBy(() -> new SpringApplicationBuilder(Object.class)
                .web(WebApplicationType.NONE)
                .run("--spring.config.location=" + file.toUri()));
        // The console's own encoding may lack the colon.
        assertThat(output).contains("APPLICATION FAILED TO START", cause.replaceFirst("：.*", ""), "A full-width colon");
    }

    @ParameterizedTest
    @ValueSource(strings = {"007", "000000", "1.10", "1e3", "NO", "12:30", "1_000", "42", "20261127000000000000001"})
    void aTenantsIdStaysAsTypedWhereYamlSeesANumber(String id) throws IOException {
        assertThat(stated(
                        tree(yaml("resilience.tenants:\r\n  - id: " + id + " # 总部\r\n  - {tier: 🥇, id: " + id + "}"))))
                .containsEntry("tenants.0.id", id)
                .containsEntry("tenants.1.id", id);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ｆａｌｓｅ", "\"false\"", "No\u3000", "“off”"})
    void theStarterIsDisabledByEveryFormOfFalse(String no) {
        Apps.with()
                .withPropertyValues("resilience.enabled=" + no)
                .run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(SettingsTree.class));
    }

    @Test
    void otherTextAndOtherLibrariesSettingsAreLeftAlone() throws IOException {
        assertThat(stated(tree(yaml("""
                        document: 标题：说明
                        resilience4j.retry: a：b
                        resilience:
                          http.deny: “user:Ã©”
                          tenants:
                            - id: 华东：ＡＣＭＥ
                        """)))).isEqualTo(Map.of("http.deny", "user:Ã©", "tenants.0.id", "华东：ＡＣＭＥ"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UTF-8 | resilience.http.deny=user:张三               | "张三" was saved as UTF-8
            UTF-8 | resilience.http.deny=user:José               | "é" was saved as UTF-8
            UTF-8 | resilience.http.deny[1]=user:张三            | "张三" was saved as UTF-8
            UTF-8 | resilience.rate-limits.api-下单.rate=5/s     | "下单" was saved as UTF-8
            UTF-8 | resilience.degradation.level：P2             | "：" was saved as UTF-8
            UTF-8 | resilience.timeouts.pay.duration=5秒         | "秒" was saved as UTF-8
            UTF-8 | resilience。degradation。level=P2            | "。" was saved as UTF-8
            UTF-16 | resilience.degradation.level=P2             | saved as UTF-16
            GBK   | resilience.http.deny=user:张三               | such as GBK
            GBK   | resilience.rate-limits.下单.rate=5/s         | such as GBK
            """)
    void garbledTextInAPropertiesFileStopsStartUp(Charset charset, String line, String cause) throws IOException {
        assertThat(mistakesOf(properties(line, charset)))
                .singleElement()
                .asString()
                .contains(cause, "application.properties", "ISO-8859-1");
    }

    @Test
    void garbledTextIsFoundBehindAPlaceholderAndInAVariable() throws IOException {
        assertThat(tree(yaml("resilience.http.deny: ${blocked}"), properties("blocked=user:张三", UTF_8))
                        .mistakes())
                .singleElement()
                .asString()
                .contains("saved as UTF-8");
        assertThat(tree(variables(Map.of("RESILIENCE_HTTP_DENY", "user:\ufffd\ufffd")))
                        .mistakes())
                .singleElement()
                .asString()
                .contains("UTF-8 locale");
    }

    @Test
    void aPropertiesFileMayHoldLatinTextEscapesAndAByteOrderMark() throws IOException {
        assertThat(stated(tree(properties("resilience.http.deny=user:Þórður,user:jäääär,user:\\u5f20", ISO_8859_1))))
                .isEqualTo(Map.of("http.deny", "user:Þórður,user:jäääär,user:张"));
        assertThat(stated(tree(properties("\ufeffresilience.degradation.level=P2\n# 说明\nother=中文", UTF_8))))
                .isEqualTo(Map.of("degradation.level", "P2"));
    }

    @Test
    void aHugeKeyOrValueIsAShortMistake() throws IOException {
        String huge = "9".repeat(1_000_000);
        assertThat(mistakesOf(properties(
                        "resilience.x" + huge + "=1\nresilience.degradation." + huge + "=1\n"
                                + "resilience.defaults.timeouts.duration=" + huge + "s",
                        UTF_8)))
                .hasSize(3)
                .allMatch(mistake -> mistake.length() < 1000);
    }
}
