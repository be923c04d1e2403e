package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies journals to the engine's settings. The owner of a key is the {@link LiveSettings} that {@link Engine#address}
 * finds for it, such as a guard. Its stated settings are those from annotations and configuration.
 */
final class ChangeApplier {

    private static final Pattern OVERRIDE = Pattern.compile("rate-limits\\.[^\\[]+\\.overrides\\[");

    private final Engine engine;
    private final Set<LiveSettings<?>> changed = new LinkedHashSet<>();
    private final List<String> skipKeys;
    private final RuleApplier rules;

    /** The {@code skipKeys}, from {@code resilience.store.skip}, are treated as if their settings did not exist. */
    ChangeApplier(RuleCatalog catalog, List<String> skipKeys) {
        this.engine = catalog.engine;
        this.rules = new RuleApplier(catalog);
        this.skipKeys = skipKeys;
    }

    /** Throws {@link IllegalArgumentException} unless the key names a setting that may change. */
    Engine.Address address(String key) {
        RuleCatalog catalog = rules.catalog();
        Engine.Address address = catalog.managed(key).map(catalog::address).orElseGet(() -> {
            Engine.Address typed = engine.address(key);
            return new Engine.Address(typed.owner(), typed.owner().changeable(typed.setting()));
        });
        if (skipKeys.stream()
                .anyMatch(each -> Names.same(each, key(address))
                        || Names.same(each, address.owner().key()))) {
            throw new IllegalArgumentException(key
                    + " is listed in resilience.store.skip. Until it is removed from that list, it can only be reset.");
        }
        return address;
    }

    RuleCatalog catalog() {
        return rules.catalog();
    }

    static String key(Engine.Address address) {
        return address.owner().key() + "." + address.setting();
    }

    Optional<Engine.Address> find(String key) {
        try {
            return Optional.of(address(key));
        } catch (IllegalArgumentException unknown) {
            return Optional.empty();
        }
    }

    /** The normalized value that a setting has with this change applied. */
    @Nullable
    String value(String key, Change change) {
        String value = change.value();
        try {
            Engine.Address address = address(key);
            SettingValue stated = address.owner()
                    .effective(value == null ? Map.of() : Map.of(address.setting(), new SettingValue(value, "")))
                    .get(address.setting());
            return text(stated);
        } catch (IllegalArgumentException unknownOrInvalid) {
            return value;
        }
    }

    /** Each owner's changes at a time. The journals are the stored one, and after it any local one. */
    private Map<LiveSettings<?>, Map<String, SettingValue>> changesAt(
            List<Journal> journals, Instant time, BiConsumer<String, String> skip) {
        Map<LiveSettings<?>, Layers> layers = new LinkedHashMap<>();
        for (int i = 0; i < journals.size(); i++) {
            Layers.Layer layer = i == 0 ? Layers.Layer.CHANGE : Layers.Layer.LOCAL_CHANGE;
            byOwner(journals.get(i), time, skip)
                    .forEach((owner, values) -> layers.put(
                            owner, layers.getOrDefault(owner, Layers.EMPTY).with(layer, values)));
        }
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = new LinkedHashMap<>();
        layers.forEach((owner, own) -> byOwner.put(owner, own.merge()));
        return byOwner;
    }

    private Map<LiveSettings<?>, Map<String, SettingValue>> byOwner(
            Journal journal, Instant time, BiConsumer<String, String> skip) {
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = new LinkedHashMap<>();
        journal.active().forEach((key, stored) -> {
            Change change = stored.at(time);
            String value = change.value();
            try {
                if (value != null && catalog().managed(key).isEmpty() && !isMetByRelease(key, change)) {
                    Engine.Address address = address(key);
                    Map<String, SettingValue> values =
                            byOwner.computeIfAbsent(address.owner(), absent -> new LinkedHashMap<>());
                    // A document may hold a tier in plain and in full-width letters. The plain one sorts first.
                    if (values.putIfAbsent(address.setting(), new SettingValue(value, change.origin())) != null) {
                        skip.accept(key, "the change to " + key(address) + " applies instead.");
                    }
                }
            } catch (IllegalArgumentException unknown) {
                skip.accept(key, String.valueOf(unknown.getMessage()));
            }
        });
        return byOwner;
    }

    /** Whether this is a fixed setting of a created limit, and a release has since defined the limit with no other value. */
    private boolean isMetByRelease(String key, Change change) {
        if (!RuleCatalog.creates(change.origin())) {
            return false;
        }
        Engine.Address address = engine.address(key);
        Schema<?> schema = address.owner().schema();
        Schema.Key setting = schema.key(address.setting());
        return setting.name().equals("standalone")
                || (setting.fixed()
                        && schema.clean(setting.name(), String.valueOf(change.value()))
                                .equals(address.owner().text(setting.name())));
    }

    /** The changes that {@link #changesAt} leaves out: those of the things that the {@link RuleCatalog} manages. */
    private Map<String, SettingValue> managedAt(List<Journal> journals, Instant time, BiConsumer<String, String> skip) {
        Map<String, SettingValue> values = new LinkedHashMap<>();
        journals.forEach(journal -> journal.active().forEach((key, stored) -> {
            Change change = stored.at(time);
            String value = change.value();
            try {
                if (value != null && catalog().managed(key).isPresent()) {
                    var unused = address(key);
                    values.remove(key);
                    values.put(key, new SettingValue(value, change.origin()));
                }
            } catch (IllegalArgumentException unknown) {
                skip.accept(key, String.valueOf(unknown.getMessage()));
            }
        }));
        return values;
    }

    /**
     * Throws unless these owners, with these stated settings, accept the journals now and after each future expiry.
     * Expiries are checked in advance, because there is nobody to report an error to when one happens.
     */
    private void validate(Map<LiveSettings<?>, Map<String, SettingValue>> owners, List<Journal> journals, Instant now) {
        Predicate<String> owned =
                key -> find(key).filter(at -> owners.containsKey(at.owner())).isPresent();
        atEach(nowAndExpiries(journals, now, owned), now, time -> {
            Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = changesAt(journals, time, (key, why) -> {});
            List<String> mistakes = new ArrayList<>();
            owners.forEach((owner, stated) ->
                    mistakes.addAll(mistakes(() -> owner.validate(stated, byOwner.getOrDefault(owner, Map.of())))));
            return mistakes;
        });
    }

    private static void atEach(Set<Instant> times, Instant now, Function<Instant, List<String>> mistakesAt) {
        for (Instant time : times) {
            String when = time.equals(now) ? "" : "Once a change expires at " + time + ": ";
            List<String> mistakes = mistakesAt.apply(time);
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes.stream().map(when::concat).toList());
            }
        }
    }

    private static Set<Instant> timesForRules(List<Journal> journals, Instant now) {
        return nowAndExpiries(journals, now, key -> RuleKey.parse(key).isPresent());
    }

    private static Set<Instant> nowAndExpiries(List<Journal> journals, Instant now, Predicate<String> keys) {
        Set<Instant> times = new TreeSet<>(Set.of(now));
        journals.forEach(journal -> journal.active().forEach((key, change) -> {
            // A limit may have many timed overrides, and is as valid without one as with it.
            boolean harmless = OVERRIDE.matcher(key).lookingAt() && change.beneath() == null;
            if (change.expires() != null && !harmless && keys.test(key)) {
                change.expiries().filter(now::isBefore).forEach(times::add);
            }
        }));
        return times;
    }

    /** Throws unless the owners of these keys accept the journals, and also allow them to be requested now. */
    void checkRequest(Set<String> keys, List<Journal> journals, Instant now) {
        Map<LiveSettings<?>, Map<String, SettingValue>> owners = ownersOf(keys);
        validate(owners, journals, now);
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = changesAt(journals, now, (key, why) -> {});
        owners.keySet().forEach(owner -> owner.validateRequest(byOwner.getOrDefault(owner, Map.of())));
        Set<String> related = rules.relatedTo(keys, journals);
        if (!related.isEmpty()) {
            Predicate<String> isRelated =
                    key -> RuleKey.parentId(key).filter(related::contains).isPresent();
            atEach(nowAndExpiries(journals, now, isRelated), now, time -> {
                Map<LiveSettings<?>, Map<String, SettingValue>> others = changesAt(journals, time, (key, why) -> {});
                return rules.mistakesOfRequest(
                        keys,
                        managedAt(journals, time, (key, why) -> {}),
                        guard -> others.getOrDefault(guard, Map.of()));
            });
        }
    }

    /**
     * Throws unless all stored changes are valid with the stated settings. The message gives a fix that needs no
     * running instance.
     */
    void checkStored(Journal stored, Instant now, Object store) {
        Map<String, String> invalid = new TreeMap<>();
        nowAndExpiries(List.of(stored), now, key -> true)
                .forEach(time -> changesAt(List.of(stored), time, (key, why) -> {})
                        .forEach((owner, changes) -> acceptedChanges(owner, changes, invalid::putIfAbsent)));
        for (Instant time : timesForRules(List.of(stored), now)) {
            Map<String, SettingValue> changes = managedAt(List.of(stored), time, (key, why) -> {});
            if (!changes.isEmpty()) {
                RuleLayout layout = new RuleLayout(catalog(), changes);
                layout.unfit.forEach(key -> invalid.putIfAbsent(key, layout.invalid.getOrDefault(key, "")));
            }
        }
        String skip =
                Stream.concat(skipKeys.stream(), invalid.keySet().stream()).collect(Collectors.joining(","));
        if (!invalid.isEmpty()) {
            throw new SettingsException(List.of("resilience.store (" + store + ") holds changes that no longer fit: "
                    + String.join("\n", new LinkedHashSet<>(invalid.values()))
                    + "\nTo start without them, set resilience.store.skip=" + skip
                    + "\nThen reset them at the resiliencechanges endpoint, and remove that setting."));
        }
    }

    /** As many of the changes as the owner accepts together. */
    private static Map<String, SettingValue> acceptedChanges(
            LiveSettings<?> owner, Map<String, SettingValue> changes, BiConsumer<String, String> skip) {
        return accepted(
                changes,
                tried -> owner.validate(owner.stated(), tried),
                (setting, why) -> skip.accept(owner.key() + "." + setting, why));
    }

    /** As many of the changes as pass the check together. {@code skip} is given the name of each other one. */
    static Map<String, SettingValue> accepted(
            Map<String, SettingValue> changes,
            Consumer<Map<String, SettingValue>> check,
            BiConsumer<String, String> skip) {
        List<String> mistakes = changes.isEmpty() ? List.of() : mistakes(() -> check.accept(changes));
        if (mistakes.isEmpty()) {
            return changes;
        }
        Map<String, SettingValue> kept = new LinkedHashMap<>();
        // One change may be valid only together with another, so repeat until no more can be added.
        for (int before = -1; before < kept.size(); ) {
            before = kept.size();
            changes.forEach((setting, value) -> {
                if (kept.put(setting, value) == null
                        && !mistakes(() -> check.accept(kept)).isEmpty()) {
                    kept.remove(setting);
                }
            });
        }
        changes.keySet().stream()
                .filter(setting -> !kept.containsKey(setting))
                .forEach(setting -> skip.accept(setting, String.join("\n", mistakes)));
        return kept;
    }

    private static List<String> mistakes(Runnable check) {
        try {
            check.run();
            return List.of();
        } catch (IllegalArgumentException e) {
            return SettingsException.mistakesOf(e);
        }
    }

    /** The owners of these keys that are not managed, with their stated settings. */
    private Map<LiveSettings<?>, Map<String, SettingValue>> ownersOf(Collection<String> keys) {
        Map<LiveSettings<?>, Map<String, SettingValue>> owners = new LinkedHashMap<>();
        keys.stream()
                .filter(key -> catalog().managed(key).isEmpty())
                .forEach(key -> find(key)
                        .ifPresent(address ->
                                owners.put(address.owner(), address.owner().stated())));
        return owners;
    }

    /**
     * Replaces the configuration beneath the journals, for all of these owners and all rules or for none, and returns how
     * it differs from the old one.
     */
    List<Version.Edit> restate(
            Map<LiveSettings<?>, Map<String, SettingValue>> owners,
            SettingsTree tree,
            List<Journal> journals,
            Instant now) {
        RuleCatalog fresh = catalog().under(tree);
        atEach(Set.of(now), now, time -> tree.mistakes().isEmpty() ? RuleApplier.mistakesOf(fresh) : tree.mistakes());
        validate(owners, journals, now);
        atEach(
                timesForRules(journals, now),
                now,
                time -> rules.mistakesUnder(fresh, managedAt(journals, time, (key, why) -> {})));
        List<Version.Edit> edits = new ArrayList<>(rules.restate(fresh));
        owners.forEach((owner, stated) -> {
            Map<String, SettingValue> before = owner.effective(Map.of());
            owner.restate(stated);
            Map<String, SettingValue> after = owner.effective(Map.of());
            Stream.concat(before.keySet().stream(), after.keySet().stream())
                    .distinct()
                    .map(name ->
                            new Version.Edit(owner.key() + "." + name, text(before.get(name)), text(after.get(name))))
                    .filter(edit -> !Objects.equals(edit.oldValue(), edit.newValue()))
                    .forEach(edits::add);
        });
        return List.copyOf(edits);
    }

    static @Nullable String text(@Nullable SettingValue stated) {
        return stated == null ? null : stated.text();
    }

    /** Applies the journals, and returns the keys that had to be skipped, each with its cause. */
    Map<String, String> apply(List<Journal> journals, Instant now) {
        Map<String, String> skipped = new TreeMap<>();
        changed.addAll(rules.apply(managedAt(journals, now, skipped::put), skipped::put));
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = changesAt(journals, now, skipped::put);
        changed.addAll(byOwner.keySet());
        for (LiveSettings<?> owner : List.copyOf(changed)) {
            Map<String, SettingValue> changes = byOwner.getOrDefault(owner, Map.of());
            // An instance with other settings may have stored a change that is invalid here. That must not block the
            // other changes.
            Map<String, SettingValue> next =
                    changes.equals(owner.changes()) ? changes : acceptedChanges(owner, changes, skipped::put);
            try {
                if (!next.equals(owner.changes())) {
                    owner.change(next, owner.changes().keySet());
                }
            } catch (IllegalArgumentException e) {
                // A refresh brought settings that are valid only together with a change that no longer exists.
                skipped.put(owner.key(), String.valueOf(e.getMessage()));
            }
        }
        changed.removeIf(owner -> owner.changes().isEmpty());
        return skipped;
    }
}
