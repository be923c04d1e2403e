package dev.resilience.internal.changes;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The key of a change to one entry of a list, such as {@code http.deny.entries[user:ann]}. With a key of its own, an
 * entry expires, stacks, merges and is undone like any setting.
 */
record EntryKey(String list, String entry) {
    static final String LISTED = "listed";
    static final String NOT_LISTED = "not listed";
    private static final String MARK = ".entries[";

    /** All lists are HTTP settings. Elsewhere the mark is part of a name, as in the tier {@code entries[eu]}. */
    private static final String SECTION = "http.";

    static Optional<EntryKey> parse(String key) {
        int mark = key.indexOf('[') + 1 - MARK.length();
        return key.startsWith(SECTION) && key.startsWith(MARK, mark) && key.endsWith("]")
                ? Optional.of(
                        new EntryKey(key.substring(0, mark), key.substring(mark + MARK.length(), key.length() - 1)))
                : Optional.empty();
    }

    /** The key of the setting that a change with this key affects. */
    static String setting(String key) {
        return parse(key).map(EntryKey::list).orElse(key);
    }

    /** The keys that affect the same value as one of the others: the same key, its list, or an entry of it. */
    static List<String> overlapping(Set<String> keys, Set<String> others) {
        Set<String> same = new TreeSet<>(Journal.KEY_ORDER);
        same.addAll(others);
        Set<String> lists = new TreeSet<>(Journal.KEY_ORDER);
        others.forEach(key -> lists.add(setting(key)));
        return keys.stream()
                .filter(key -> same.contains(key) || lists.contains(key) || same.contains(setting(key)))
                .toList();
    }

    /** The changes to the entries of this list. */
    static Map<String, Change> entriesOf(String list, Map<String, Change> changes) {
        Map<String, Change> entries = Journal.byKey(changes);
        entries.keySet()
                .removeIf(key -> parse(key)
                        .filter(each -> Journal.KEY_ORDER.compare(each.list, list) == 0)
                        .isEmpty());
        return entries;
    }

    String key() {
        return list + MARK + entry + "]";
    }
}
