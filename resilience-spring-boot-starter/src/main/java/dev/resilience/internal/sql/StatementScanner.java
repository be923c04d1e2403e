package dev.resilience.internal.sql;

import static dev.resilience.internal.sql.StatementKind.ATOMIC_WRITE;
import static dev.resilience.internal.sql.StatementKind.COMMITTING;
import static dev.resilience.internal.sql.StatementKind.COMPOUND_WRITE;
import static dev.resilience.internal.sql.StatementKind.QUERY;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Distinguishes plain queries from everything else, in any dialect. It reads tokens and skips comments and literals,
 * but does not parse. Anything that it does not recognize counts as a write, because that mistake only prevents a
 * retry.
 */
final class StatementScanner {
    private static final String END = "";
    private static final String QUOTED_NAME = "\"";

    private final String sql;
    private final boolean backslashEscapes;
    private int position;

    private StatementScanner(String sql, boolean backslashEscapes) {
        this.sql = sql;
        this.backslashEscapes = backslashEscapes;
    }

    /** Dialects disagree on whether a backslash escapes a quote, so such a text is read both ways. */
    static StatementKind scan(String sql) {
        StatementKind standard = new StatementScanner(sql, false).script();
        StatementKind escaped = sql.indexOf('\\') < 0 ? standard : new StatementScanner(sql, true).script();
        return standard == escaped ? standard : standard.and(escaped);
    }

    private StatementKind script() {
        @Nullable StatementKind all = null;
        for (String first = next(); !first.equals(END); first = next()) {
            if (!first.equals("(") && !first.equals(";")) {
                StatementKind kind = statement(first);
                all = all == null ? kind : all.and(kind);
            }
        }
        return all == null ? COMPOUND_WRITE : all;
    }

    private StatementKind statement(String first) {
        StatementKind kind = kindOf(first);
        String before = END;
        String last = first;
        boolean aliasMayFollowParenthesis = true;
        for (String token = next(); !token.equals(END) && !token.equals(";"); token = next()) {
            // In DISTINCT ON (a) f(b) and TOP (1) f(b), a call stands where an alias otherwise does.
            aliasMayFollowParenthesis &= !(token.equals("top") || (last.equals("distinct") && token.equals("on")));
            if (kind == QUERY && writes(aliasMayFollowParenthesis || !before.equals(")") ? before : END, last, token)) {
                kind = ATOMIC_WRITE;
            }
            before = last;
            last = token;
        }
        return kind;
    }

    private static StatementKind kindOf(String first) {
        if (SqlWords.START_A_QUERY.contains(first)) {
            return QUERY;
        }
        if (SqlWords.START_A_WRITE.contains(first)) {
            return ATOMIC_WRITE;
        }
        return SqlWords.START_A_COMMIT.contains(first) ? COMMITTING : COMPOUND_WRITE;
    }

    private static boolean writes(String before, String last, String token) {
        if (token.equals("(")) {
            boolean isName = last.equals(QUOTED_NAME) || isWordPart(last.charAt(0));
            return isName
                    && !SqlWords.PRECEDE_AN_ALIAS.contains(before)
                    && (before.equals(".") || !SqlWords.isHarmlessCall(last));
        }
        boolean locksRows = token.equals("update") && (last.equals("for") || last.equals("key"));
        // A dollar sign that is not a parameter such as $1 starts a dollar-quoted literal, which is not skipped here.
        boolean dollarQuote = token.charAt(0) == '$' && (token.length() == 1 || !Character.isDigit(token.charAt(1)));
        return dollarQuote || (SqlWords.WRITE_INSIDE.contains(token) && !locksRows);
    }

    /** The next word in lower case, the opening quote of a literal or a quoted name, or a single symbol. */
    private String next() {
        skipSpaceAndComments();
        if (position >= sql.length()) {
            return END;
        }
        int start = position;
        char first = sql.charAt(position++);
        if (first == '\'' || first == '"' || first == '`') {
            while (position < sql.length() && sql.charAt(position) != first) {
                position += backslashEscapes && sql.charAt(position) == '\\' ? 2 : 1;
            }
            position++;
            return first == '\'' ? "'" : QUOTED_NAME;
        }
        while (isWordPart(first) && position < sql.length() && isWordPart(sql.charAt(position))) {
            position++;
        }
        return sql.substring(start, position).toLowerCase(Locale.ROOT);
    }

    private void skipSpaceAndComments() {
        while (position < sql.length()) {
            if (Character.isWhitespace(sql.charAt(position))) {
                position++;
            } else if (sql.startsWith("--", position)) {
                skipPast("\n");
            } else if (sql.startsWith("/*", position)
                    && !sql.startsWith("/*!", position)) { // MySQL executes a /*! comment.
                skipPast("*/");
            } else {
                return;
            }
        }
    }

    private void skipPast(String end) {
        int found = sql.indexOf(end, position + 2);
        position = found < 0 ? sql.length() : found + end.length();
    }

    private static boolean isWordPart(char c) {
        return Character.isLetterOrDigit(c) || c == '_' || c == '$';
    }
}
