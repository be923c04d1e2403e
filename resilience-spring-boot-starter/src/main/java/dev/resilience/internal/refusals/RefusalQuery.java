package dev.resilience.internal.refusals;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Words that must all occur in a record, in any case. With no words, every record matches. */
public final class RefusalQuery {
    /** Room for the longest name that is kept, with its kind and a guard. */
    private static final int MAX_LENGTH = 300;

    private final List<String> words;
    private final String text;

    /** Throws {@link IllegalArgumentException} if the text is too long. */
    public RefusalQuery(@Nullable String typed) {
        String lower = Objects.requireNonNullElse(typed, "").toLowerCase(Locale.ROOT);
        if (lower.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "q has " + lower.length() + " characters. Search for at most " + MAX_LENGTH + ".");
        }
        words = Stream.of(lower.split("[\\h\\v]+"))
                .filter(word -> !word.isEmpty())
                .toList();
        text = String.join(" ", words);
    }

    /** This query with the function applied to each word. */
    public RefusalQuery map(UnaryOperator<String> spelling) {
        return new RefusalQuery(words.stream().map(spelling).collect(Collectors.joining(" ")));
    }

    /** The same text for all ways to type this query. */
    public String text() {
        return text;
    }

    boolean matches(Refusal refusal) {
        if (words.isEmpty()) {
            return true;
        }
        String all = Stream.concat(
                        refusal.callers().stream(),
                        Stream.of(
                                refusal.route(),
                                refusal.method(),
                                refusal.guard(),
                                refusal.reason(),
                                refusal.traceId()))
                .filter(Objects::nonNull)
                .collect(Collectors.joining(" "))
                .toLowerCase(Locale.ROOT);
        return words.stream().allMatch(all::contains);
    }

    /**
     * Newest first, but records of a caller with exactly this name come first, so that user 42 is not lost among 420 to
     * 429.
     */
    public Comparator<Refusal> order() {
        return Comparator.comparing(this::namesCaller)
                .thenComparingLong(Refusal::at)
                .reversed();
    }

    private boolean namesCaller(Refusal refusal) {
        for (String caller : refusal.callers()) {
            int name = caller.indexOf(':') + 1;
            if (caller.equalsIgnoreCase(text)
                    || (caller.length() - name == text.length()
                            && caller.regionMatches(true, name, text, 0, text.length()))) {
                return true;
            }
        }
        return false;
    }
}
