package dev.resilience.internal.changes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Durations;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.core.spi.settings.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes the next version of a journal.
 *
 * @param stored the stored journal with its lists {@linkplain ListEntries#fold folded}, if the base is the local one
 */
record JournalEditor(
        KeyResolver resolver, Journal base, @Nullable Journal stored, Instant now) {
    /** Far above any real key. Keys are logged, and stored several times in each version. */
    private static final int MAX_KEY_LENGTH = 300;

    private static final Duration DEFAULT_LIFETIME = Duration.ofMinutes(10);

    /** The edits that set these values, by canonical key. A null value resets the key. */
    Map<String, Change> edits(Map<String, @Nullable String> values, ChangeRequest request) {
        Map<String, Change> edits = Journal.byKey(Map.of());
        rules().expand(values).forEach((typed, value) -> {
            String key = canonical(KeyResolver.withoutPrefix(typed), value);
            Change other = edits.put(key, new Change(value, origin(request), null, null));
            if (other != null && !Objects.equals(other.value(), value)) {
                throw new IllegalArgumentException(
                        Text.excerpt(key) + " is set twice, in different spellings. Keep one of them.");
            }
        });
        // A list's new value is the whole list, so it replaces the changes to single entries.
        EntryKey.overlapping(base.active().keySet(), edits.keySet()).stream()
                .filter(key -> EntryKey.parse(key).isPresent())
                .forEach(key -> edits.putIfAbsent(key, new Change(null, origin(request), null, null)));
        return withCommonExpiries(rules().complete(withLifetime(edits, request)), request.lifetime());
    }

    private RuleEdits rules() {
        return new RuleEdits(resolver.catalog(), base, Objects.requireNonNullElse(stored, Journal.EMPTY), now);
    }

    private String canonical(String typed, @Nullable String value) {
        if (value == null && typed.length() <= Values.MAX_LENGTH && isOrphaned(typed)) {
            return typed;
        }
        if (!(typed.length() <= Values.MAX_LENGTH && base.active().containsKey(typed))) {
            checkLength(typed);
        }
        if (EntryKey.parse(typed).isPresent()) {
            throw new IllegalArgumentException(Text.excerpt(typed) + (value == null ? " has no change to reset." : "")
                    + " To change one entry, send the list's key with \"add\" or \"remove\".");
        }
        String key = KeyResolver.key(resolver.address(typed));
        if (value != null) {
            checkStorable(key, value);
        }
        return key;
    }

    private static void checkLength(String key) {
        if (key.length() > MAX_KEY_LENGTH) {
            throw new IllegalArgumentException("The key " + Text.quote(key) + " is too long. A key has at most "
                    + MAX_KEY_LENGTH + " characters.");
        }
    }

    private static void checkStorable(String key, String value) {
        if (value.length() > Values.MAX_LENGTH) {
            throw new IllegalArgumentException(key + ": a value has at most " + Values.MAX_LENGTH + " characters.");
        }
        if (!UTF_8.newEncoder().canEncode(key + " " + value)) {
            throw new IllegalArgumentException(Text.excerpt(key + " = " + value)
                    + " contains half of a character (a lone surrogate), which cannot be stored.");
        }
    }

    /** The edits that add these entries to a list, or remove them. */
    Map<String, Change> entryEdits(String typedKey, String text, boolean add, ChangeRequest request) {
        String listKey = KeyResolver.withoutPrefix(typedKey);
        checkLength(listKey);
        ListEntries list = ListEntries.of(resolver, listKey);
        checkStorable(list.list(), text);
        Map<String, String> entries = list.split(text);
        if (entries.isEmpty()) {
            throw new IllegalArgumentException((add ? "add" : "remove") + " is empty. Name an entry of " + list.list()
                    + ", as you would in its value.");
        }
        // All entries that the list's own value has, now or after an expiry.
        Map<String, String> listed = new HashMap<>(list.under(orStored(list.list(), Change.NONE)));
        base.get(list.list()).stack().forEach(whole -> listed.putAll(list.under(orStored(list.list(), whole))));
        Map<String, String> changed = new HashMap<>();
        EntryKey.entriesOf(list.list(), base.active()).keySet().stream()
                .flatMap(key -> EntryKey.parse(key).stream())
                .forEach(key -> changed.put(list.identity(key.entry()), key.entry()));
        Map<String, Change> edits = Journal.byKey(Map.of());
        entries.forEach((identity, entry) -> {
            if (!add && !listed.containsKey(identity) && !changed.containsKey(identity)) {
                throw new IllegalArgumentException(list.list() + " has no entry " + Text.quote(entry)
                        + ". A range or a pattern is removed as a whole, and a local entry with \"local\":true.");
            }
            String key = new EntryKey(list.list(), changed.getOrDefault(identity, entry)).key();
            checkLength(key);
            String value = add ? EntryKey.LISTED : listed.containsKey(identity) ? EntryKey.NOT_LISTED : null;
            edits.put(key, new Change(value, origin(request), null, null));
        });
        return rules().complete(withLifetime(edits, request));
    }

    /** Whether a change is stored under this key, although its setting no longer exists or now has another key. */
    private boolean isOrphaned(String key) {
        return (base.active().containsKey(key)
                        || !EntryKey.entriesOf(key, base.active()).isEmpty())
                && resolver.find(key)
                        .filter(address -> Names.relax(KeyResolver.key(address)).equals(Names.relax(key)))
                        .isEmpty();
    }

    /**
     * Gives all changes of a drill the same expiry, with nothing beneath. If its {@code share} expired before its
     * {@code fail}, for example, every call would fail.
     */
    private Map<String, Change> withCommonExpiries(Map<String, Change> edits, @Nullable Duration requested) {
        Map<String, Change> aligned = Journal.byKey(edits);
        Set<LiveSettings<?>> done = new HashSet<>();
        edits.forEach((key, change) -> {
            LiveSettings<?> owner = owner(key);
            Duration max = owner == null || change.value() == null ? null : owner.longestChange();
            if (owner != null && max != null && done.add(owner)) {
                if (requested != null && requested.compareTo(max) > 0) {
                    throw new IllegalArgumentException(
                            key + ": expiresIn can be at most " + Durations.format(max) + ".");
                }
                alignExpiries(owner, aligned, requested);
            }
        });
        return aligned;
    }

    private void alignExpiries(LiveSettings<?> owner, Map<String, Change> edits, @Nullable Duration requested) {
        Map<String, Change> before = changesOf(owner, base.active());
        Map<String, Change> all = Journal.byKey(before);
        all.putAll(changesOf(owner, edits));
        Instant end = requested != null
                ? now.plus(requested)
                : earliest(all).or(() -> earliest(before)).orElse(now.plus(DEFAULT_LIFETIME));
        all.forEach((key, each) -> {
            Change next = each.value() == null ? Change.NONE : new Change(each.value(), each.origin(), end, null);
            if (!next.equals(each)) {
                edits.put(key, next);
            }
        });
    }

    private Map<String, Change> changesOf(LiveSettings<?> owner, Map<String, Change> changes) {
        Map<String, Change> own = Journal.byKey(changes);
        own.keySet().removeIf(key -> !owner.equals(owner(key)));
        own.replaceAll((key, change) -> change.at(now));
        return own;
    }

    private @Nullable LiveSettings<?> owner(String key) {
        return EntryKey.parse(key).isPresent()
                ? null
                : resolver.find(key).map(Engine.Address::owner).orElse(null);
    }

    private static Optional<Instant> earliest(Map<String, Change> changes) {
        return changes.values().stream()
                .map(Change::expires)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder());
    }

    Map<String, Change> editsBackTo(long version, ChangeRequest request) {
        return withLifetime(base.editsBackTo(version, now), request);
    }

    /** The journal with a new version that undoes only the given one. */
    Journal undo(long version, ChangeRequest request) {
        UndoHistory history = new UndoHistory(base, now);
        Map<String, Change> undone = rules().withLeftovers(history.edits(version), history.introduced(version));
        Map<String, Change> edits = withCommonExpiries(withLifetime(undone, request), null);
        return base.with(
                version("undo", request.by(), request.reason(), edits),
                edits,
                request.lifetime() == null ? Long.valueOf(version) : null);
    }

    /** Applies the requested lifetime. When it ends, the earlier changes that have not expired apply again. */
    private Map<String, Change> withLifetime(Map<String, Change> edits, ChangeRequest request) {
        Duration lifetime = request.lifetime();
        if (lifetime != null) {
            edits.replaceAll((key, change) -> change.until(now.plus(lifetime), base.get(key)));
        }
        return edits;
    }

    private String origin(ChangeRequest request) {
        return "run-time change " + (base.version() + 1) + (stored != null ? " on this instance" : "") + " by "
                + request.by() + (request.reason() == null ? "" : ": " + request.reason());
    }

    Journal record(String action, String by, @Nullable String reason, Map<String, Change> edits) {
        return base.with(version(action, by, reason, edits), edits);
    }

    private Version version(String action, String by, @Nullable String reason, Map<String, Change> edits) {
        Map<List<Object>, Predicate<String>> lists = new HashMap<>();
        List<Version.Edit> shown = new ArrayList<>();
        edits.forEach((key, change) -> shown.add(new Version.Edit(
                key,
                valueOf(key, base::get, lists),
                valueOf(key, each -> edits.getOrDefault(each, base.get(each)), lists))));
        Instant expires = earliest(edits).orElse(null);
        return new Version(base.version() + 1, now, by, reason, action, stored != null, expires, List.copyOf(shown));
    }

    /** The value of a key under these changes. {@code lists} saves parsing a list again for each of its entries. */
    private @Nullable String valueOf(
            String key, Function<String, Change> changes, Map<List<Object>, Predicate<String>> lists) {
        Change change = changes.apply(key);
        EntryKey entry = EntryKey.parse(key).orElse(null);
        if (entry == null) {
            return resolver.value(key, orStored(key, change));
        }
        if (change.value() != null) {
            return change.value();
        }
        Change whole = changes.apply(entry.list());
        Predicate<String> isListed =
                lists.computeIfAbsent(List.of(entry.list(), whole), absent -> membership(entry.list(), whole));
        return isListed.test(entry.entry()) ? EntryKey.LISTED : EntryKey.NOT_LISTED;
    }

    private Predicate<String> membership(String key, Change whole) {
        try {
            ListEntries list = ListEntries.of(resolver, key);
            Set<String> listed = list.under(orStored(key, whole)).keySet();
            return entry -> listed.contains(list.identity(entry));
        } catch (IllegalArgumentException unknownOrInvalid) {
            return entry -> false;
        }
    }

    /** If a local journal has no value, the stored one applies. */
    private Change orStored(String key, Change change) {
        return change.value() == null && stored != null ? stored.get(key).at(now) : change;
    }

    /** Records that a refresh changed the stated settings. This version overrides nothing, so a rollback skips it. */
    Journal refresh(List<Version.Edit> edits) {
        return base.with(
                new Version(base.version() + 1, now, "system", null, "refresh", stored != null, null, edits), Map.of());
    }
}
