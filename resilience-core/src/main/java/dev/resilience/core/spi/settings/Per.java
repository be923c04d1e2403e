package dev.resilience.core.spi.settings;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The key for which a guard keeps separate state.
 *
 * @param detail the header's name or the expression, and otherwise empty
 */
public record Per(Source source, String detail) {
    private static final Pattern HEADER = Pattern.compile("(?i)header\\s*:\\s*([\\w.-]+)");
    private static final Pattern WORD = Pattern.compile("(?i)ip|user|tenant|route");

    /** Where the key comes from. */
    public enum Source {
        /** The client's address. */
        IP,
        /** The user, or the client's address if the caller is anonymous. */
        USER,
        /** The tenant. */
        TENANT,
        /** The pattern that the request was routed by. */
        ROUTE,
        /** The value of a request header. */
        HEADER,
        /** An expression over the call's arguments. */
        EXPRESSION
    }

    /**
     * Reads {@code ip}, {@code user}, {@code tenant}, {@code route}, {@code header:<name>} or an expression. An
     * expression may contain string literals, so it is kept as it was typed.
     *
     * @throws IllegalArgumentException for any other text
     */
    public static Per valueOf(String typed) {
        String text = Text.fold(typed).strip();
        Matcher header = HEADER.matcher(text);
        if (header.matches()) {
            return new Per(Source.HEADER, header.group(1).toLowerCase(Locale.ROOT));
        }
        if (WORD.matcher(text).matches()) {
            return new Per(Source.valueOf(text.toUpperCase(Locale.ROOT)), "");
        }
        if (typed.contains("#")) {
            return new Per(Source.EXPRESSION, typed);
        }
        if (text.matches("#[\\w.]+")) {
            return new Per(Source.EXPRESSION, text);
        }
        if (text.contains("#")) {
            throw new IllegalArgumentException("the ＃ is full-width. Write the expression with ASCII signs.");
        }
        String example = text.matches("\\w+(\\.\\w+)?") ? "#" + text : "#userId";
        throw new IllegalArgumentException(
                "per must be ip, user, tenant, route, header:<name>, or an expression such as " + Text.quote(example)
                        + ".");
    }

    @Override
    public String toString() {
        return switch (source) {
            case HEADER -> "header:" + detail;
            case EXPRESSION -> detail;
            default -> Values.format(source);
        };
    }
}
