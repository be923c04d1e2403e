package dev.resilience.core.spi.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.Resilience;
import dev.resilience.core.internal.breaker.WindowSize;
import dev.resilience.core.internal.ratelimit.Rate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Values and names as an input method, a word processor or a web page leaves them. */
class TypedTextTest {
    private static final Map<String, Class<?>> TYPES = Map.of(
            "rate", Rate.class,
            "time", Duration.class,
            "percent", Percent.class,
            "window", WindowSize.class,
            "per", Per.class,
            "count", int.class,
            "flag", boolean.class,
            "mode", Mode.class,
            "priority", Priority.class,
            "errors", List.class);

    private static String fullWidth(String ascii) {
        return ascii.chars()
                .mapToObj(each -> Character.toString(each == ' ' ? '\u3000' : each - '!' + '！'))
                .collect(Collectors.joining());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate     | 1,000 per minute
            rate     | 0.5/s
            rate     | 100 QPS
            time     | 1m 30s
            time     | PT2S
            percent  | 12.5 %
            window   | 100 calls
            window   | 60s
            per      | header: X-Api-Key
            per      | user
            per      | '#order.userId'
            count    | 100_000
            flag     | True
            mode     | false
            priority | P2
            errors   | java.io.IOException, java.lang.Error
            """)
    void aValueInFullWidthOrAmongInvisibleCharactersIsTheCleanOne(String type, String clean) {
        Object expected = Values.parse(TYPES.get(type), clean);
        assertThat(Values.parse(TYPES.get(type), fullWidth(clean))).isEqualTo(expected);
        assertThat(Values.parse(TYPES.get(type), "\ufeff\u00a0" + fullWidth(clean) + "\u200b\u00a0"))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate   | 100/秒        | 100/s
            rate   | 100次/分钟    | 100/m
            rate   | 100 次 / 每分鐘 | 100/m
            rate   | 100次每秒     | 100/s
            rate   | 每秒100次     | 100/s
            rate   | 每10秒5个请求 | 5/10s
            rate   | 5次/10秒      | 5/10s
            rate   | 10次/天       | 10/d
            rate   | 20/小时       | 20/h
            rate   | 100 QPS       | 100/s
            rate   | 100tps        | 100/s
            rate   | 600 RPM       | 600/m
            rate   | 1/µs          | 1/us
            time   | 5秒           | 5s
            time   | 500毫秒       | 500ms
            time   | 1分30秒       | 90s
            time   | 2个小时       | 2h
            time   | 1。5秒        | 1500ms
            time   | 5µs           | 5us
            window | 100次         | 100
            window | 60秒          | 1m
            errors | java.io.IOException、java.lang.Error | java.io.IOException,java.lang.Error
            """)
    void unitsAreReadInChineseAndAsQps(String type, String typed, String clean) {
        assertThat(Values.format(Values.parse(TYPES.get(type), typed))).isEqualTo(clean);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate  | 10²/s      | a count and a period
            rate  | 1万/秒     | a count and a period
            rate  | 100/月     | not a time
            rate  | １，５/s   | whole number
            time  | 1½s        | not a time
            time  | 1分半      | not a time
            time  | −1s        | negative
            count | 10³        | whole number
            per   | ＃a + '，' | full-width
            """)
    void whatFoldingWouldMisreadIsRefused(String type, String typed, String message) {
        assertThatThrownBy(() -> Values.parse(TYPES.get(type), typed)).hasMessageContaining(message);
    }

    @Test
    void aMistakenPerIsShownAnExpressionThatParses() {
        assertThatThrownBy(() -> Per.valueOf("order.id")).hasMessageContaining("\"#order.id\"");
        assertThatThrownBy(() -> Per.valueOf("ip.")).hasMessageContaining("\"#userId\"");
    }

    @Test
    void exactTextIsNotFolded() {
        assertThat(Values.parse(String.class, "ＡＣＭＥ（中国）")).isEqualTo("ＡＣＭＥ（中国）");
        assertThat(Per.valueOf("#city == '（Ａ）'").detail()).isEqualTo("#city == '（Ａ）'");
    }

    @Test
    void namesThatDifferOnlyInChineseAreTwoGuards() {
        try (Resilience resilience = Resilience.create()) {
            resilience.define(Kind.RATE_LIMIT, "api-下单", Map.of("rate", "1次/天"));
            resilience.define(Kind.RATE_LIMIT, "api-查询", Map.of("ｒａｔｅ", "2次/天"));
            assertThat(resilience.limiter("ＡＰＩ－下单").tryAcquire("", 1)).isTrue();
            assertThat(resilience.limiter("api-下单").tryAcquire("", 1)).isFalse();
            assertThat(resilience.limiter("api-查询").tryAcquire("", 2)).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a/b", "a．b", "下单：查询", "a\nb", "a\"", "🙂", "\u200b"})
    void aNameHoldsNoPunctuation(String name) {
        assertThatThrownBy(() -> Names.check(name)).hasMessageContaining("is not valid");
    }

    @ParameterizedTest
    @ValueSource(strings = {"9", "x", "a.", "😀", "x\n"})
    void aMistakeInAHugeValueIsOneShortLine(String piece) {
        TYPES.values().forEach(type -> {
            for (int pieces : List.of(5_000, 200_000)) {
                SettingValue value = new SettingValue(piece.repeat(pieces), "code");
                assertThatThrownBy(() -> Values.parse(type, value.text()))
                        .isInstanceOfSatisfying(
                                IllegalArgumentException.class,
                                wrong -> assertThat(Schema.mistake(value.text(), value, wrong))
                                        .hasSizeLessThan(2500)
                                        .hasLineCount(1)
                                        .doesNotContainPattern("\\p{Cs}"));
            }
        });
    }
}
