package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies journals to the engine's settings. The owner of a key is the {@link LiveSettings} that {@link Engine#address}
 * finds for it, such as a guard. Its stated settings are those from annotations and configuration.
 */
final class ChangeApplier {
    private final Engine engine;
    private final Set<LiveSettings<?>> changed = new LinkedHashSet<>();
    private final List<String> skipKeys;

    /** The {@code skipKeys}, from {@code resilience.store.skip}, are treated as if their settings did not exist. */
    ChangeApplier(Engine engine, List<String> skipKeys) {
        this.engine = engine;
        this.skipKeys = skipKeys;
    }

    /** Throws {@link IllegalArgumentException} unless the key names a setting that may change. */
    Engine.Address address(String key) {
        Engine.Address typed = engine.address(key);
        String setting = typed.owner().changeable(typed.setting());
        if (skipKeys.stream().anyMatch(each -> Names.same(each, typed.owner().key() + "." + setting))) {
            throw new IllegalArgumentException(key
                    + " is listed in resilience.store.skip. Until it is removed from that list, it can only be reset.");
        }
        return new Engine.Address(typed.owner(), setting);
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
                if (value != null) {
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

    /**
     * Throws unless these owners, with these stated settings, accept the journals now and after each future expiry.
     * Expiries are checked in advance, because there is nobody to report an error to when one happens.
     */
    void validate(Map<LiveSettings<?>, Map<String, SettingValue>> owners, List<Journal> journals, Instant now) {
        for (Instant time : nowAndExpiries(journals, now)) {
            Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = changesAt(journals, time, (key, why) -> {});
            String when = time.equals(now) ? "" : "Once a change expires at " + time + ": ";
            List<String> mistakes = new ArrayList<>();
            owners.forEach((owner, stated) -> mistakes(owner, stated, byOwner.getOrDefault(owner, Map.of()))
                    .forEach(mistake -> mistakes.add(when + mistake)));
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
        }
    }

    private static Set<Instant> nowAndExpiries(List<Journal> journals, Instant now) {
        Set<Instant> times = new TreeSet<>(Set.of(now));
        journals.stream().flatMap(Journal::expiries).filter(now::isBefore).forEach(times::add);
        return times;
    }

    /** Throws unless the owners of these keys accept the journals, and also allow them to be requested now. */
    void checkRequest(Set<String> keys, List<Journal> journals, Instant now) {
        Map<LiveSettings<?>, Map<String, SettingValue>> owners = ownersOf(keys);
        validate(owners, journals, now);
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = changesAt(journals, now, (key, why) -> {});
        owners.keySet().forEach(owner -> owner.validateRequest(byOwner.getOrDefault(owner, Map.of())));
    }

    /**
     * Throws unless all stored changes are valid with the stated settings. The message gives a fix that needs no
     * running instance.
     */
    void checkStored(Journal stored, Instant now, Object store) {
        Map<String, String> invalid = new TreeMap<>();
        nowAndExpiries(List.of(stored), now)
                .forEach(time -> changesAt(List.of(stored), time, (key, why) -> {})
                        .forEach((owner, changes) -> acceptedChanges(owner, changes, invalid::putIfAbsent)));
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
        List<String> mistakes = mistakes(owner, owner.stated(), changes);
        if (mistakes.isEmpty()) {
            return changes;
        }
        Map<String, SettingValue> kept = new LinkedHashMap<>();
        // One change may be valid only together with another, so repeat until no more can be added.
        for (int before = -1; before < kept.size(); ) {
            before = kept.size();
            changes.forEach((setting, value) -> {
                if (kept.put(setting, value) == null
                        && !mistakes(owner, owner.stated(), kept).isEmpty()) {
                    kept.remove(setting);
                }
            });
        }
        changes.keySet().stream()
                .filter(setting -> !kept.containsKey(setting))
                .forEach(setting -> skip.accept(owner.key() + "." + setting, String.join("\n", mistakes)));
        return kept;
    }

    private static List<String> mistakes(
            LiveSettings<?> owner, Map<String, SettingValue> stated, Map<String, SettingValue> changes) {
        try {
            owner.validate(stated, changes);
            return List.of();
        } catch (IllegalArgumentException e) {
            return SettingsException.mistakesOf(e);
        }
    }

    /** The owners of these keys, with their stated settings. */
    private Map<LiveSettings<?>, Map<String, SettingValue>> ownersOf(Collection<String> keys) {
        Map<LiveSettings<?>, Map<String, SettingValue>> owners = new LinkedHashMap<>();
        keys.forEach(key -> find(key)
                .ifPresent(
                        address -> owners.put(address.owner(), address.owner().stated())));
        return owners;
    }

    /** Applies stated settings that were already validated, and returns how they differ from the old ones. */
    List<Version.Edit> restate(Map<LiveSettings<?>, Map<String, SettingValue>> owners) {
        List<Version.Edit> edits = new ArrayList<>();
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
        return skipped;
    }
}
