package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Splits a list of callers into its entries. A name is exact text and may hold spaces, so only a comma always ends an
 * entry. A space, a semicolon or a Chinese comma ends one where the next piece begins a new entry.
 */
final class CallerEntries {
    private static final Pattern SEPARATORS = Pattern.compile("[，、;；\\h\\v]+");
    private static final Pattern COLON = Pattern.compile("[:：]");
    private static final Pattern KIND = Pattern.compile("(?is)\\s*(?:ip|user|tenant|header|cookie)\\s*:.*");
    private static final Pattern AWAITS_VALUE = Pattern.compile("(?is)\\s*\\w+\\s*:([^=]*=)?\\s*");

    /** Enough for the longest kind, its colon and some spaces between them. */
    private static final int MAX_PREFIX_LENGTH = 16;

    /** Above the longest IPv6 range. It also keeps the time to split a list linear in its length. */
    private static final int MAX_ADDRESS_LENGTH = 80;

    private CallerEntries() {}

    static List<String> split(String text) {
        return Stream.of(text.split(","))
                .flatMap(item -> splitItem(item).stream())
                .map(CallerEntries::withPlainPrefix)
                .toList();
    }

    private static List<String> splitItem(String item) {
        List<String> entries = new ArrayList<>();
        Matcher gap = SEPARATORS.matcher(item);
        int entryStart = -1;
        int entryEnd = 0;
        for (int start = 0; start < item.length(); ) {
            boolean found = gap.find();
            int end = found ? gap.start() : item.length();
            if (end > start) {
                if (entryStart < 0) {
                    entryStart = start;
                } else if (beginsEntry(item, start, end) && !awaitsValue(item, entryStart, entryEnd)) {
                    entries.add(item.substring(entryStart, entryEnd));
                    entryStart = start;
                }
                entryEnd = end;
            }
            start = found ? gap.end() : end;
        }
        if (entryStart >= 0) {
            entries.add(item.substring(entryStart, entryEnd));
        }
        return entries;
    }

    private static boolean beginsEntry(String item, int start, int end) {
        return KIND.matcher(Text.fold(item.substring(start, Math.min(item.length(), start + MAX_PREFIX_LENGTH))))
                        .matches()
                || (end - start <= MAX_ADDRESS_LENGTH && IpRanges.parse(Text.fold(item.substring(start, end))) != null);
    }

    /** As in {@code ip: 192.0.2.7} and {@code header:X-Real-Ip = 192.0.2.7}. */
    private static boolean awaitsValue(String item, int start, int end) {
        String entry = end - start > MAX_ADDRESS_LENGTH ? "" : Text.fold(item.substring(start, end));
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
