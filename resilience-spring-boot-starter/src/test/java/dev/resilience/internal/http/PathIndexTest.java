package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

class PathIndexTest {
    /** Every path of one to {@code most} of these segments. A # stands for the segment's place. */
    private static List<String> paths(int most, String... segments) {
        List<String> all = new ArrayList<>();
        List<String> longest = List.of("");
        for (int length = 1; length <= most; length++) {
            String place = Integer.toString(length);
            longest = longest.stream()
                    .flatMap(start -> Stream.of(segments).map(last -> start + "/" + last.replace("#", place)))
                    .toList();
            all.addAll(longest);
        }
        return all;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itFindsExactlyThePatternsThatSpringMatches(boolean caseSensitive) {
        PathPatternParser parser = new PathPatternParser();
        parser.setCaseSensitive(caseSensitive);
        List<PathPattern> patterns = paths(3, "a", "", "*", "{v#}", "{v#:a}", "a*", "?").stream()
                .flatMap(start -> Stream.of(start, start + "/**", start + "/{*rest}"))
                .map(parser::parse)
                .toList();
        PathIndex index = new PathIndex(patterns, caseSensitive);

        for (String text : paths(4, "a", "A", "", "%61;m=1", ";m", "a%2Fa")) {
            PathContainer path = PathContainer.parsePath(text);

            assertThat(index.matches(path).stream().toArray())
                    .as(text)
                    .isEqualTo(IntStream.range(0, patterns.size())
                            .filter(number -> patterns.get(number).matches(path))
                            .toArray());
        }
    }
}
