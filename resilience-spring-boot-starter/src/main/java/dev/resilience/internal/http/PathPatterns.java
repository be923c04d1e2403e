package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.web.util.pattern.PathPatternParser;

/** One or more of Spring's path patterns. */
public record PathPatterns(List<String> all) {
    private static final String SEPARATORS = ",，、;；\n";
    private static final Pattern SPACE_BEFORE_PATH = Pattern.compile("\\h++(?=/)");

    private static final Pattern FULL_WIDTH_SYNTAX = Pattern.compile("[／＊｛｝]");

    /** Converts full-width pattern syntax to ASCII. The segments are exact text and are not converted. */
    public static PathPatterns valueOf(String typed) {
        String text = FULL_WIDTH_SYNTAX.matcher(typed).replaceAll(sign -> Text.fold(sign.group()));
        return new PathPatterns(split(text).stream()
                .map(String::strip)
                // Text that does not begin as a path, such as "GET /a", is not split, and is then rejected.
                .flatMap(part -> part.startsWith("/") ? SPACE_BEFORE_PATH.splitAsStream(part) : Stream.of(part))
                .map(PathPatterns::checked)
                .toList());
    }

    /** Between braces, a comma or a semicolon is part of a variable's regular expression. */
    private static List<String> split(String text) {
        List<String> parts = new ArrayList<>();
        int start = 0;
        int depth = 0;
        for (int i = 0; i < text.length(); i++) {
            char each = text.charAt(i);
            depth += each == '{' ? 1 : each == '}' ? -1 : 0;
            if (depth <= 0 && SEPARATORS.indexOf(each) >= 0) {
                parts.add(text.substring(start, i));
                start = i + 1;
            }
        }
        if (start < text.length() || parts.isEmpty()) {
            parts.add(text.substring(start));
        }
        return parts;
    }

    private static String checked(String path) {
        if (path.isEmpty() || path.matches(".*(://|\\s/|\\?\\w+=).*")) {
            throw new IllegalArgumentException(Text.quote(path)
                    + " is not a path. Write one such as /api/orders/**, with no method, host or query.");
        }
        String full = PathPatternParser.defaultInstance.initFullPathPattern(path);
        try {
            return PathPatternParser.defaultInstance.parse(full).getPatternString();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    Text.excerpt(String.valueOf(e.getMessage())) + ". Write a pattern such as /api/orders/**.", e);
        }
    }

    @Override
    public String toString() {
        return String.join(",", all);
    }
}
