package dev.resilience.web.rules;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.web.util.pattern.PathPatternParser;

/** One or more of Spring's path patterns. */
public record Paths(List<String> all) {
    public static Paths valueOf(String text) {
        // A comma may also be part of a variable's regular expression.
        return new Paths(Stream.of(text.split(",(?![^{]*})"))
                .map(String::strip)
                .map(Paths::checked)
                .toList());
    }

    private static String checked(String path) {
        if (path.isEmpty() || path.matches(".*(://|\\s/|\\?\\w+=).*")) {
            throw new IllegalArgumentException(
                    "\"" + path + "\" is not a path. Write one such as /api/orders/**, with no method, host or query.");
        }
        String full = PathPatternParser.defaultInstance.initFullPathPattern(path);
        try {
            return PathPatternParser.defaultInstance.parse(full).getPatternString();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(e.getMessage() + ". Write a pattern such as /api/orders/**.", e);
        }
    }

    @Override
    public String toString() {
        return String.join(",", all);
    }
}
