package dev.resilience.core.spi.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
    @ParameterizedTest
    @CsvSource({
        "maxWait,max-wait",
        "TOKEN_BUCKET,token-bucket",
        "HTTPClient,http-client",
        "s3Upload,s3-upload",
        "Outer$$inner,outer-inner"
    })
    void kebabCaseSeparatesWords(String java, String kebab) {
        assertThat(Names.kebab(java)).isEqualTo(kebab);
    }

    /** Default names are in users' settings, meters and stored changes, so no name may ever come out differently. */
    @Test
    void kebabCaseFollowsItsDefinitionForAnyName() {
        Pattern wordBreak = Pattern.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_$]+");
        String letters = "azAZ09_$-éÉ单";
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            String name = random.ints(random.nextInt(8), 0, letters.length())
                    .mapToObj(at -> letters.substring(at, at + 1))
                    .collect(Collectors.joining());
            assertThat(Names.kebab(name))
                    .as(name)
                    .isEqualTo(wordBreak.matcher(name).replaceAll("-").toLowerCase(Locale.ROOT));
        }
    }

    @Test
    void theFirstOfTheNearestNamesIsSuggested() {
        assertThat(Names.suggest("serch", List.of("orders", "sketch", "search", "perch", "searches")))
                .isEqualTo(" Did you mean \"search\"?");
        assertThat(Names.suggest("pay", List.of("repay", "orders"))).isEqualTo(" Did you mean \"repay\"?");
    }

    @Test
    void withNoNearNameTheKnownOnesAreListed() {
        assertThat(Names.suggest("pay", List.of("prepay", "cut"))).isEqualTo(" Known: cut, prepay.");
        assertThat(Names.suggest("pay", List.of())).isEmpty();
    }
}
