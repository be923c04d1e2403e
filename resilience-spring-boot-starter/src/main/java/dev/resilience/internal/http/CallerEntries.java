package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits a list of callers into its entries. A name is exact text and may contain spaces, so a separator ends an
 * entry only if the text after it begins a new one. A comma always ends an entry, except in a distinguished name.
 */
final class CallerEntries {
    private static final Pattern SEPARATORS = Pattern.compile("[,，、;；\\h\\v]+");
    private static final Pattern COLON = Pattern.compile("[:：]");
    private static final Pattern KIND = Pattern.compile("(?is)\\s*(?:ip|user|tenant|header|cookie)\\s*:.*");
    private static final Pattern AWAITS_VALUE = Pattern.compile("(?is)\\s*\\w+\\s*:([^=]*=)?\\s*");

    /** The start of an X.509 or LDAP name, such as {@code user:CN=Ann}. The padding of Base64 does not match. */
    private static final Pattern DISTINGUISHED_NAME =
            Pattern.compile("(?i)(?:user|tenant)\\s*:\\s*[\\w.-]+\\s*=\\s*[^=\\s]");

    /** Enough for the longest kind, its colon and some spaces between them. */
    private static final int MAX_PREFIX_LENGTH = 16;

    /** Above the longest IPv6 range. It also keeps the time to split a list linear in its length. */
    private static final int MAX_ADDRESS_LENGTH = 80;

    private CallerEntries() {}

    static List<String> split(String text) {
        return splitAsTyped(text).stream().map(CallerEntries::withPlainPrefix).toList();
    }

    private static List<String> splitAsTyped(String text) {
        List<String> entries = new ArrayList<>();
        Matcher gap = SEPARATORS.matcher(text);
        int entryStart = -1;
        int entryEnd = 0;
        for (int start = 0; start < text.length(); ) {
            boolean found = gap.find();
            int end = found ? gap.start() : text.length();
            if (end > start) {
                if (entryStart < 0) {
                    entryStart = start;
                } else if (endsEntry(text, entryStart, entryEnd, start, end)) {
                    entries.add(text.substring(entryStart, entryEnd));
                    entryStart = start;
                }
                entryEnd = end;
            }
            start = found ? gap.end() : end;
        }
        if (entryStart >= 0) {
            entries.add(text.substring(entryStart, entryEnd));
        }
        return entries;
    }

    /** Whether the separators between an entry and the next word end that entry. */
    private static boolean endsEntry(String text, int entryStart, int entryEnd, int wordStart, int wordEnd) {
        boolean beginsEntry = beginsEntry(text, wordStart, wordEnd);
        return text.substring(entryEnd, wordStart).contains(",")
                ? beginsEntry || !isDistinguishedName(text, entryStart, entryEnd)
                : beginsEntry && !awaitsValue(text, entryStart, entryEnd);
    }

    private static boolean isDistinguishedName(String text, int start, int end) {
        return DISTINGUISHED_NAME
                .matcher(Text.fold(text.substring(start, Math.min(end, start + MAX_ADDRESS_LENGTH))))
                .lookingAt();
    }

    private static boolean beginsEntry(String text, int start, int end) {
        return KIND.matcher(Text.fold(text.substring(start, Math.min(text.length(), start + MAX_PREFIX_LENGTH))))
                        .matches()
                || (end - start <= MAX_ADDRESS_LENGTH && IpRanges.parse(Text.fold(text.substring(start, end))) != null);
    }

    /**
     * Whether the entry still lacks its value, as before the address in {@code ip: 192.0.2.7} and {@code
     * header:X-Real-Ip = 192.0.2.7}.
     */
    private static boolean awaitsValue(String text, int start, int end) {
        String entry = end - start > MAX_ADDRESS_LENGTH ? "" : Text.fold(text.substring(start, end));
        return KIND.matcher(entry).matches() && AWAITS_VALUE.matcher(entry).matches();
    }

    /** Converts full-width characters to ASCII in the kind and its colon, and in the whole of an address. */
    private static String withPlainPrefix(String entry) {
        String folded = Text.fold(entry).strip();
        Matcher colon = COLON.matcher(entry);
        return !colon.find() || !KIND.matcher(folded).matches() || folded.matches("(?is)ip\\s*:.*")
                ? folded
                : Text.fold(entry.substring(0, colon.end())) + entry.substring(colon.end());
    }
}
