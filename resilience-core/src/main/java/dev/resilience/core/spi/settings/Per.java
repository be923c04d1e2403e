package dev.resilience.core.spi.settings;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a guard keeps separate state for.
 *
 * @param detail the header's name, or the expression
 */
public record Per(Source source, String detail) {
    public enum Source {
        IP,
        USER,
        TENANT,
        ROUTE,
        HEADER,
        EXPRESSION
    }

    /** An expression may hold text of its own, so it stays as it was typed. */
    public static Per valueOf(String typed) {
        String text = Text.fold(typed).strip();
        Matcher header = Pattern.compile("(?i)header\\s*:\\s*([\\w.-]+)").matcher(text);
        if (header.matches()) {
            return new Per(Source.HEADER, header.group(1).toLowerCase(Locale.ROOT));
        }
        if (text.matches("(?i)ip|user|tenant|route")) {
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
