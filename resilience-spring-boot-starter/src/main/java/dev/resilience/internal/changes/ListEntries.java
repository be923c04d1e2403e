package dev.resilience.internal.changes;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.http.CallerList;
import dev.resilience.internal.http.ExcludedPaths;
import dev.resilience.internal.http.PathPatterns;
import dev.resilience.internal.http.StringList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The entries of one setting that is a list. Changes to single entries apply on top of the list's value, whether that
 * was configured or changed. So an entry that a later release or a refresh configures still counts.
 */
record ListEntries(KeyResolver resolver, String list, Class<?> type) {
    /** Throws {@link IllegalArgumentException} unless the key names a list that may change. */
    static ListEntries of(KeyResolver resolver, String key) {
        Engine.Address address = resolver.address(key);
        Class<?> type = address.owner().schema().key(address.setting()).type();
        if (type != CallerList.class
                && type != PathPatterns.class
                && type != ExcludedPaths.class
                && type != StringList.class) {
            throw new IllegalArgumentException(
                    KeyResolver.key(address) + " is not a list. Send \"value\" in place of \"add\" or \"remove\".");
        }
        return new ListEntries(resolver, KeyResolver.key(address), type);
    }

    /** The entries in a text, each under its {@linkplain #identity identity}. */
    Map<String, String> split(@Nullable String text) {
        Map<String, String> entries = new LinkedHashMap<>();
        if (text != null && !text.isBlank()) {
            Object parsed = Values.parse(type, text);
            List<String> all = parsed instanceof CallerList callers
                    ? callers.canonicalEntries()
                    : parsed instanceof PathPatterns paths
                            ? paths.all()
                            : parsed instanceof ExcludedPaths excluded ? excluded.all() : ((StringList) parsed).all();
            all.forEach(entry -> entries.put(identity(entry), entry));
        }
        return entries;
    }

    /** Callers and paths are exact text. Other lists hold names, which match in any spelling. */
    String identity(String entry) {
        return type == StringList.class ? Names.squash(entry) : entry;
    }

    /** The entries that the list has under this change to its whole value. */
    Map<String, String> under(Change whole) {
        return split(whole.value() != null ? whole.value() : resolver.value(list, Change.NONE));
    }

    /**
     * The journals with their changes to entries merged into changes to the whole lists, because the owners of settings
     * accept only whole values. The stored journal comes first.
     */
    static List<Journal> fold(KeyResolver resolver, List<Journal> journals, Instant now) {
        List<Journal> folded = new ArrayList<>();
        for (Journal journal : journals) {
            Journal lower = folded.isEmpty() ? Journal.EMPTY : folded.get(0);
            Map<String, Change> active = Journal.byKey(journal.active());
            active.keySet().removeIf(key -> EntryKey.parse(key).isPresent());
            journal.active().keySet().stream()
                    .flatMap(key -> EntryKey.parse(key).stream())
                    .map(EntryKey::list)
                    .distinct()
                    .forEach(list -> active.put(list, fold(resolver, list, journal, lower.get(list), now)));
            folded.add(journal.withActive(active));
        }
        return folded;
    }

    private static Change fold(KeyResolver resolver, String list, Journal journal, Change lower, Instant now) {
        Map<String, Change> entries = EntryKey.entriesOf(list, journal.active());
        Change whole = journal.get(list);
        try {
            return of(resolver, list).overTime(whole, entries, lower, now);
        } catch (IllegalArgumentException unknownOrInvalid) {
            // The applier finds the same mistake under the list's key, and reports it.
            return whole.at(now).value() != null ? whole : new Change("", "", null, null);
        }
    }

    /** An access list can have many expiries. Each of its entries is valid alone, so only its present value is needed. */
    private Change overTime(Change whole, Map<String, Change> entries, Change lower, Instant now) {
        List<Instant> latestFirst = type == CallerList.class
                ? List.of()
                : Stream.concat(Stream.of(whole, lower), entries.values().stream())
                        .flatMap(Change::expiries)
                        .filter(now::isBefore)
                        .distinct()
                        .sorted(Comparator.reverseOrder())
                        .toList();
        Change stack = Change.NONE;
        Instant end = null;
        for (Instant start : Stream.concat(latestFirst.stream(), Stream.of(now)).toList()) {
            Change then = at(start, whole.at(start), entries, lower.at(start));
            stack = new Change(then.value(), then.origin(), end, stack);
            end = start;
        }
        return stack;
    }

    private Change at(Instant time, Change whole, Map<String, Change> entries, Change lower) {
        Map<String, String> listed = under(whole.value() != null ? whole : lower);
        List<Change> applied = new ArrayList<>();
        entries.forEach((key, stack) -> {
            Change change = stack.at(time);
            if (change.value() != null) {
                String entry = EntryKey.parse(key).orElseThrow().entry();
                listed.compute(
                        identity(entry),
                        (same, old) ->
                                EntryKey.LISTED.equals(change.value()) ? Objects.requireNonNullElse(old, entry) : null);
                applied.add(change);
            }
        });
        if (applied.isEmpty()) {
            return whole;
        }
        String value = String.join(",", listed.values());
        Change first = applied.get(0);
        if (applied.size() == 1) {
            return new Change(value, first.origin(), null, null);
        }
        Change merged = new Change(value, "run-time changes to " + applied.size() + " entries", null, null);
        return first.creates() ? merged.asCreating() : merged;
    }
}
