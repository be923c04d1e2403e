package dev.resilience.internal.changes;

import dev.resilience.core.spi.settings.Text;
import dev.resilience.internal.settings.Quotes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads settings that are typed as lines of a .properties file. {@link java.util.Properties} would cut the key
 * {@code overrides[user:ann]} at its colon, drop the backslash of {@code {id:\d+}}, and let a repeated key win silently.
 */
public final class SettingsText {
    private static final String OVERRIDES = "(?i)([^\\h=:\\[]{1,300}\\.overrides";

    /**
     * A key and its value. An override's key is any text, and its value is a rate, so the last separator ends the key.
     */
    private static final List<Pattern> FORMS = List.of(
            Pattern.compile(OVERRIDES + "[.\\[].*)[=＝]([^=＝\\]]*+)", Pattern.DOTALL),
            Pattern.compile(OVERRIDES + "\\[.*])(?:\\h*+[:：]|\\h)([^\\]]*+)", Pattern.DOTALL),
            Pattern.compile(OVERRIDES + "\\..*)[:：]([^:：]*+)", Pattern.DOTALL),
            Pattern.compile("([^\\h=＝:：]++)(?:\\h*+[=＝:：]|\\h)(.*)", Pattern.DOTALL));

    /** An item of a list, as in {@code http.deny[0]}. */
    private static final Pattern ITEM = Pattern.compile("(?i)([^\\[]++)(?<!\\.overrides)\\[(\\d{1,9})]");

    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|([\\\\:=#! ]))");

    /** Includes a byte order mark, and the unusual spaces in text that is copied from a chat or a web page. */
    private static final Pattern INDENT = Pattern.compile("^[\\h\\f\\uFEFF\\u200B]++");

    private final Map<String, @Nullable String> values = new LinkedHashMap<>();
    private final Map<String, Map<Integer, String>> lists = new LinkedHashMap<>();

    private SettingsText() {}

    /** The values by their keys. Throws {@link IllegalArgumentException} with the line of a mistake. */
    public static Map<String, @Nullable String> parse(String text) {
        SettingsText settings = new SettingsText();
        List<String> lines = text.lines().toList();
        StringBuilder whole = new StringBuilder();
        for (int i = 0; i < lines.size(); i++) {
            String line = INDENT.matcher(lines.get(i)).replaceFirst("");
            if (whole.isEmpty() && (line.isBlank() || "#!＃".indexOf(line.charAt(0)) >= 0)) {
                continue;
            }
            boolean continued = endsInEscape(line);
            whole.append(line, 0, line.length() - (continued ? 1 : 0));
            if (!continued || i + 1 == lines.size()) {
                settings.read(whole.toString(), "Line " + (i + 1) + " of settings");
                whole.setLength(0);
            }
        }
        settings.lists.forEach(
                (key, items) -> putOnce(settings.values, key, String.join(",", items.values()), "A list", key));
        if (settings.values.isEmpty()) {
            throw new IllegalArgumentException(
                    "settings is empty. Write one on each line, such as rate-limits.api.rate=500/s.");
        }
        return settings.values;
    }

    private static boolean endsInEscape(String line) {
        int end = line.length();
        while (end > 0 && line.charAt(end - 1) == '\\') {
            end--;
        }
        return (line.length() - end) % 2 == 1;
    }

    private void read(String line, String where) {
        Matcher parts = FORMS.stream()
                .map(form -> form.matcher(line.stripTrailing()))
                .filter(Matcher::matches)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(where + ", " + Text.quote(line)
                        + ", needs a key and a value, such as rate-limits.api.rate=500/s."));
        String key = unescape(parts.group(1).strip());
        String value = Quotes.strip(unescape(INDENT.matcher(parts.group(2)).replaceFirst("")));
        Matcher item = ITEM.matcher(key);
        if (item.matches()) {
            Map<Integer, String> items = lists.computeIfAbsent(item.group(1), list -> new TreeMap<>());
            putOnce(items, Integer.valueOf(item.group(2)), value, where, key);
        } else {
            putOnce(values, key, value, where, key);
        }
    }

    private static <K> void putOnce(Map<K, ? super String> all, K at, String value, String where, String key) {
        Object earlier = all.put(at, value);
        if (earlier != null && !earlier.equals(value)) {
            throw new IllegalArgumentException(where + " sets " + Text.excerpt(key) + " to " + Text.quote(value)
                    + ", and another line sets it to " + Text.quote(earlier.toString()) + ". Keep one of them.");
        }
    }

    /** Any other backslash is text, as in a path's regular expression or the name {@code CORP\tom}. */
    private static String unescape(String text) {
        return ESCAPE.matcher(text)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group(2)
                                : Character.toString(Integer.parseInt(escape.group(1), 16))));
    }
}
