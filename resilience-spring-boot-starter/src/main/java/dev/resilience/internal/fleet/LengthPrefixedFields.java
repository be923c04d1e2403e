package dev.resilience.internal.fleet;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins strings, each after its length and a colon, so that no content can be mistaken for a separator. A reader
 * ignores extra fields at the end. Malformed input causes a {@link RuntimeException}.
 */
final class LengthPrefixedFields {
    private final Iterator<String> fields;

    LengthPrefixedFields(String joined) {
        fields = split(joined).iterator();
    }

    /** Null is stored as empty text, and a list as one field. */
    static String join(@Nullable Object... values) {
        return Stream.of(values)
                .map(value -> value instanceof List<?> list ? join(list.toArray()) : Objects.toString(value, ""))
                .map(text -> text.length() + ":" + text)
                .collect(Collectors.joining());
    }

    private static List<String> split(String joined) {
        List<String> all = new ArrayList<>();
        for (int at = 0; at < joined.length(); ) {
            int colon = joined.indexOf(':', at);
            at = colon + 1 + Integer.parseInt(joined, at, colon, 10);
            all.add(joined.substring(colon + 1, at));
        }
        return all;
    }

    String text() {
        return fields.next();
    }

    @Nullable
    String textOrNull() {
        String text = text();
        return text.isEmpty() ? null : text;
    }

    long number() {
        return Long.parseLong(text());
    }

    List<String> list() {
        return split(text());
    }
}
