package dev.resilience.core.spi.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.internal.breaker.WindowSize;
import dev.resilience.core.internal.degradation.DegradationSettings;
import dev.resilience.core.internal.degradation.FeatureSettings;
import dev.resilience.core.internal.ratelimit.Rate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValuesTest {
    private static final Map<String, Class<?>> TYPES = Map.of(
            "rate",
            Rate.class,
            "time",
            Duration.class,
            "percent",
            Percent.class,
            "window",
            WindowSize.class,
            "per",
            Per.class,
            "count",
            int.class,
            "mode",
            Mode.class,
            "level",
            DegradationSettings.Level.class,
            "state",
            FeatureSettings.State.class,
            "errors",
            List.class);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate    | 100/S               | 100/s
            rate    | 100 / second        | 100/s
            rate    | 60/min              | 60/m
            rate    | 60 per minute       | 60/m
            rate    | 1,000 requests/day  | 1000/d
            rate    | 5/10s               | 5/10s
            rate    | 0.5/s               | 1/2s
            rate    | 5/PT1M              | 5/m
            time    | PT2S                | 2s
            time    | ' 2 S '             | 2s
            time    | 1.5 seconds         | 1500ms
            time    | 1m30s               | 90s
            time    | 0                   | 0
            percent | 50                  | 50%
            percent | 50 %                | 50%
            percent | 0.5%                | 0.5%
            window  | 100 calls           | 100
            window  | 60s                 | 1m
            per     | IP                  | ip
            per     | Header: X-Api-Key   | header:x-api-key
            per     | '#order.userId'     | '#order.userId'
            count   | 100_000             | 100000
            mode    | false               | off
            mode    | SHADOW              | shadow
            level   | p2                  | P2
            level   | false               | none
            state   | true                | on
            state   | false               | off
            errors  | dev.resilience.core.Fixture.NotFound | dev.resilience.core.Fixture$NotFound
            """)
    void aValueAsPeopleTypeItIsItsCleanForm(String type, String typed, String clean) {
        Object value = Values.parse(TYPES.get(type), typed);
        assertThat(Values.format(value)).isEqualTo(clean);
        assertThat(value).isEqualTo(Values.parse(TYPES.get(type), clean));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate    | 100              | a count and a period
            rate    | 0/s              | above zero
            rate    | 100/10           | unit is missing
            rate    | 1.000/s          | whole number
            rate    | 1,5/s            | whole number
            rate    | 5/month          | not a time
            time    | 5                | Write 5ms or 5s
            time    | -1s              | negative
            time    | 2s later         | not a time
            time    | 99999999999999d  | at most
            percent | 0.5              | Write 50% or 0.5%
            percent | 150%             | from 0% to 100%
            percent | NaN              | not a percentage
            window  | 0                | from 1 to 100000 calls
            window  | 1000000          | from 1 to 100000 calls
            per     | userId           | "#userId"
            per     | ''               | starts a comment
            count   | 9999999999       | whole number
            level   | P0               | none, P3, P2, P1
            errors  | IOException      | with its package
            errors  | java.lang.String | not an exception
            """)
    void aWrongOrAmbiguousValueSaysHowToFixIt(String type, String typed, String message) {
        assertThatThrownBy(() -> Values.parse(TYPES.get(type), typed))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }
}
