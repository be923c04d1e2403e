package dev.resilience.core.spi.settings;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** How names are compared, derived and suggested. */
public final class Names {
    private static final Pattern VALID = Pattern.compile("[\\p{L}\\p{Nd}][\\p{L}\\p{M}\\p{Nd}_-]*");

    /** Keeps the list of known names in a message short. */
    private static final int MAX_LISTED_NAMES = 20;

    private Names() {}

    /**
     * The form in which names are compared: lower case, with no dashes, underscores, spaces or full-width forms. This
     * lets an environment variable match a name. Text in brackets at the end is exact, and stays as it is.
     */
    public static String squash(String name) {
        int end = exactFrom(name);
        return relax(Text.fold(name.substring(0, end))) + name.substring(end);
    }

    /** As {@link #squash}, but a full-width letter stays different from its plain form. */
    public static String relax(String name) {
        StringBuilder squashed = new StringBuilder(name.length());
        int end = exactFrom(name);
        for (int i = 0; i < end; i++) {
            char each = name.charAt(i);
            if (each != '-' && each != '_' && !Character.isWhitespace(each)) {
                squashed.append(Character.toLowerCase(each));
            }
        }
        return squashed.append(name, end, name.length()).toString();
    }

    private static int exactFrom(String name) {
        int bracket = name.endsWith("]") ? name.indexOf('[') : -1;
        return bracket < 0 ? name.length() : bracket;
    }

    /** Whether two names have the same {@linkplain #squash squashed} form. */
    public static boolean same(String one, String other) {
        return squash(one).equals(squash(other));
    }

    /** Converts a Java name to kebab case: {@code maxWait} and {@code MAX_WAIT} become {@code max-wait}. */
    public static String kebab(String name) {
        StringBuilder words = new StringBuilder();
        char previous = ' ';
        for (int i = 0; i < name.length(); i++) {
            char each = name.charAt(i);
            if (!isSeparator(each)) {
                // A word begins at a capital after a small letter or a digit, and at the last capital of an acronym.
                boolean endsAcronym = isUpper(previous) && i + 1 < name.length() && isLower(name.charAt(i + 1));
                boolean afterWord = isLower(previous) || (previous >= '0' && previous <= '9');
                words.append(isUpper(each) && (afterWord || endsAcronym) ? "-" : "")
                        .append(each);
            } else if (!isSeparator(previous)) {
                words.append('-');
            }
            previous = each;
        }
        return words.toString().toLowerCase(Locale.ROOT);
    }

    private static boolean isSeparator(char each) {
        return each == '_' || each == '$';
    }

    private static boolean isUpper(char each) {
        return each >= 'A' && each <= 'Z';
    }

    private static boolean isLower(char each) {
        return each >= 'a' && each <= 'z';
    }

    /**
     * Checks a guard's name. It appears in setting keys, headers and paths, so it must not contain their punctuation.
     *
     * @throws IllegalArgumentException unless it consists of letters, digits, dashes and underscores, and starts with a
     *     letter or a digit
     */
    public static void check(String name) {
        if (!VALID.matcher(Text.fold(name)).matches()) {
            throw new IllegalArgumentException("the name " + Text.quote(name)
                    + " is not valid. Use letters, digits and dashes, such as \"order-history\".");
        }
    }

    /** A valid name as an HTTP header carries it. A header holds only ASCII, so the rest is percent-encoded UTF-8. */
    public static String inHeader(String name) {
        return Text.isAscii(name) ? name : URLEncoder.encode(name, StandardCharsets.UTF_8);
    }

    /** A sentence that suggests the nearest known name, or else lists some. It starts with a space, or is empty. */
    public static String suggest(String typed, Collection<String> known) {
        String squashed = squash(Text.excerpt(typed));
        String nearest = null;
        int limit = Math.max(2, squashed.length() / 3);
        for (String name : known) {
            int distance = distance(squashed, squash(name), limit);
            if (distance <= limit) {
                nearest = name;
                limit = distance - 1;
            }
        }
        if (nearest != null) {
            return " Did you mean \"" + nearest + "\"?";
        }
        return known.isEmpty()
                ? ""
                : known.stream().sorted().limit(MAX_LISTED_NAMES).collect(Collectors.joining(", ", " Known: ", "."));
    }

    /** The Levenshtein distance, or some number above the limit as soon as it must be above that. */
    private static int distance(String one, String other, int limit) {
        if (Math.abs(one.length() - other.length()) > limit) {
            return limit + 1;
        }
        int[] row = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 0; i < one.length(); i++) {
            int diagonal = row[0]++;
            int least = row[0];
            for (int j = 0; j < other.length(); j++) {
                int replaced = diagonal + (one.charAt(i) == other.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
                least = Math.min(least, row[j + 1]);
            }
            if (least > limit) {
                return least;
            }
        }
        return row[other.length()];
    }
}
