package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Text;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Detects text that looks correct in an editor, but that Boot silently reads as something else. */
final class TypingMistakes {
    /** The key that Spring gives to a YAML document that is one scalar, which happens when it has no ASCII colon. */
    static final String WHOLE_DOCUMENT = "document";

    static final String COLON_ADVICE = "A full-width colon (：) does not end a key, and nor does a colon before a"
            + " full-width or no-break space. In YAML write an ASCII colon and a space, as in \"level: P2\".";

    static final String INDENT_ADVICE =
            "The line is indented with a full-width or no-break space. Indent it with plain spaces.";

    private static final String OTHER_SPACE = "[\\p{Zs}&&[^ ]]";
    private static final Pattern WRONG_COLON =
            Pattern.compile("^[\\s-]*+[\\p{L}\\p{N}._-]++\\h*+(：|:" + OTHER_SPACE + ")");
    private static final Pattern WRONG_INDENT = Pattern.compile("^ *+-?" + OTHER_SPACE);
    private static final Pattern UNUSUAL = Pattern.compile("\\P{Print}");
    private static final Pattern BRACKETED = Pattern.compile("\\[[^\\]]*]");
    private static final Pattern OUR_LINE = Pattern.compile("(?i)(^|\\s)resilience(\\.[^\\s:=]*+)?\\s*+[:=]");
    private static final Pattern YAML_ORIGIN = Pattern.compile("\\.ya?ml\\b");

    private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";
    private static final Pattern HIGH_BYTES = Pattern.compile("[\\x80-\\xFF]{2,}");

    /**
     * Two GBK or Big5 characters, read as ISO-8859-1: four symbols or accented letters in a row that are not all lower
     * case. No real word looks like that.
     */
    private static final Pattern DOUBLE_BYTES = Pattern.compile("(?=.*[\\x80-\\xDE]).{4,}", Pattern.DOTALL);

    private static final char UNDECODED = '\ufffd';
    private static final String ENCODING_ADVICE = " Boot reads a .properties file as ISO-8859-1. Move this setting to"
            + " application.yml in UTF-8, or write non-ASCII characters as \\uXXXX escapes.";

    private TypingMistakes() {}

    /** Whether this line or value begins with a key, followed by a colon that YAML does not accept as a separator. */
    static boolean hasWrongColon(String line) {
        return WRONG_COLON.matcher(line).find();
    }

    static boolean hasWrongIndent(String line) {
        return WRONG_INDENT.matcher(line).find();
    }

    static void checkKey(String name, SettingValue value) {
        if (!UNUSUAL.matcher(name).find()) {
            return;
        }
        if (!isFromYaml(value)) {
            checkEncoding(name.replace(BYTE_ORDER_MARK, ""));
        }
        for (String element : BRACKETED.matcher(name).replaceAll("").split("\\.", -1)) {
            if (hasWrongIndent(element)) {
                throw new IllegalArgumentException(INDENT_ADVICE);
            }
            if (element.contains("：")) {
                throw new IllegalArgumentException(COLON_ADVICE);
            }
            if (element.contains("＝")) {
                throw new IllegalArgumentException(
                        "A full-width equals sign (＝) does not end a key. Write an ASCII one.");
            }
        }
    }

    /** Refuses settings that YAML read as a single string, either under {@code resilience} or as the whole document. */
    static void checkTopLevel(String name, String value) {
        String text = Text.fold(value);
        if (name.equals(WHOLE_DOCUMENT) ? OUR_LINE.matcher(text).find() : text.contains(":") || text.contains("=")) {
            throw new IllegalArgumentException(Text.quote(value) + " was read as text, not as settings. "
                    + (value.contains("：") || hasWrongColon(value)
                            ? COLON_ADVICE
                            : "In YAML each key ends in a colon and a space, as in \"level: P2\"."));
        }
    }

    /** A placeholder may bring in text from another source. */
    static void checkValue(SettingValue typed, String resolved) {
        if (!isFromYaml(typed) || typed.text().contains("${")) {
            checkEncoding(resolved);
        }
    }

    /** YAML is always Unicode, so its text is taken as intended, even if it looks garbled. */
    private static boolean isFromYaml(SettingValue value) {
        return YAML_ORIGIN.matcher(value.origin()).find();
    }

    /** Recovers text that was saved as UTF-8 but read as ISO-8859-1. */
    static String asUtf8(String garbled) {
        return new String(garbled.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8);
    }

    private static void checkEncoding(String text) {
        if (text.indexOf(UNDECODED) >= 0) {
            throw new IllegalArgumentException("some characters were lost when this was decoded. Move it to"
                    + " application.yml in UTF-8, or give the process a UTF-8 locale, such as LANG=C.UTF-8.");
        }
        if (text.indexOf(0) >= 0) {
            throw new IllegalArgumentException("this was saved as UTF-16, and arrived garbled." + ENCODING_ADVICE);
        }
        for (Matcher run = HIGH_BYTES.matcher(text); run.find(); ) {
            String meant = asUtf8(run.group());
            if (meant.indexOf(UNDECODED) < 0) {
                throw new IllegalArgumentException(
                        Text.quote(meant) + " was saved as UTF-8, and arrived garbled." + ENCODING_ADVICE);
            }
            if (DOUBLE_BYTES.matcher(run.group()).matches()) {
                throw new IllegalArgumentException(
                        "this was saved in an encoding such as GBK, and arrived garbled." + ENCODING_ADVICE);
            }
        }
    }
}
