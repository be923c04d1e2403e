package dev.resilience.core.spi.settings;

import java.text.Normalizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Normalizes input for parsing, and makes it safe to quote in a message. */
public final class Text {
    /** Enough of a value to recognise it by, and about two lines of a terminal. */
    private static final int MAX_QUOTE_LENGTH = 200;

    /** NFKC would turn 10² into 102, so superscripts and fractions are left for the parser to refuse. */
    private static final Pattern FOLDABLE = Pattern.compile("\\P{No}+");

    private static final Pattern INVISIBLE = Pattern.compile("\\p{Cf}");
    private static final Pattern DASH = Pattern.compile("[\\p{Pd}−]");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

    private Text() {}

    /**
     * Normalizes syntax: full-width letters, digits, signs and spaces become ASCII (NFKC), as do typographic dashes and
     * the ideographic full stop, and invisible characters are removed. It is not for exact text, such as a user's name.
     */
    public static String fold(String typed) {
        if (isAscii(typed)) {
            return typed;
        }
        String folded = FOLDABLE.matcher(INVISIBLE.matcher(typed).replaceAll(""))
                .replaceAll(run -> Matcher.quoteReplacement(Normalizer.normalize(run.group(), Normalizer.Form.NFKC)));
        return DASH.matcher(folded).replaceAll("-").replace('。', '.');
    }

    static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0x7F) {
                return false;
            }
        }
        return true;
    }

    /** Quotes input for a message. The result is short and on one line, with invisible characters escaped. */
    public static String quote(String typed) {
        return "\"" + excerpt(typed) + "\"";
    }

    /** As {@link #quote}, with no quotes. */
    public static String excerpt(String typed) {
        return UNPRINTABLE
                .matcher(shorten(typed, MAX_QUOTE_LENGTH))
                .replaceAll(each -> "\\\\u%04X".formatted(each.group().codePointAt(0)));
    }

    /** Removes the middle of a long text, since a message ends with its advice. It never splits a surrogate pair. */
    public static String shorten(String text, int maxLength) {
        int length = text.codePointCount(0, text.length());
        if (length <= maxLength) {
            return text;
        }
        int kept = maxLength / 2;
        return text.substring(0, text.offsetByCodePoints(0, kept))
                + "...(" + (length - 2 * kept) + " more characters)..."
                + text.substring(text.offsetByCodePoints(text.length(), -kept));
    }
}
