package dev.resilience.changes;

import dev.resilience.core.internal.Registry;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings journals to the parts that own the settings. It knows them only as the registry addresses them. */
final class Owners {
    private final Registry registry;
    private final Set<Tunable<?>> changed = new LinkedHashSet<>();

    Owners(Registry registry) {
        this.registry = registry;
    }

    /** Throws {@link IllegalArgumentException} unless the key names a setting that may change. */
    Registry.Address address(String key) {
        Registry.Address typed = registry.address(key);
        return new Registry.Address(typed.owner(), typed.owner().changeable(typed.setting()));
    }

    Optional<Registry.Address> find(String key) {
        try {
            return Optional.of(address(key));
        } catch (IllegalArgumentException gone) {
            return Optional.empty();
        }
    }

    /** The clean value that a setting has under a change. */
    @Nullable
    String value(String key, Change change) {
        String value = change.value();
        try {
            Registry.Address address = address(key);
            Stated stated = address.owner()
                    .effective(value == null ? Map.of() : Map.of(address.setting(), new Stated(value, "")))
                    .get(address.setting());
            return text(stated);
        } catch (IllegalArgumentException goneOrInvalid) {
            return value;
        }
    }

    /** Each owner's changes at a time. A later journal lies over an earlier one. */
    private Map<Tunable<?>, Map<String, Stated>> wanted(
            List<Journal> journals, Instant time, BiConsumer<String, String> skip) {
        Map<Tunable<?>, Map<String, Stated>> wanted = new LinkedHashMap<>();
        journals.forEach(journal -> journal.inForce().forEach((key, stored) -> {
            Change change = stored.at(time);
            String value = change.value();
            try {
                if (value != null) {
                    Registry.Address address = address(key);
                    wanted.computeIfAbsent(address.owner(), absent -> new LinkedHashMap<>())
                            .put(address.setting(), new Stated(value, change.origin()));
                }
            } catch (IllegalArgumentException gone) {
                skip.accept(key, String.valueOf(gone.getMessage()));
            }
        }));
        return wanted;
    }

    /**
     * Throws unless these owners, with these stated settings, accept the journals now and after each expiry to come.
     * An expiry has nobody to tell that it is refused.
     */
    void validate(Map<Tunable<?>, Map<String, Stated>> owners, List<Journal> journals, Instant now) {
        Set<Instant> times = new TreeSet<>(Set.of(now));
        journals.stream().flatMap(Journal::expiries).filter(now::isBefore).forEach(times::add);
        for (Instant time : times) {
            Map<Tunable<?>, Map<String, Stated>> wanted = wanted(journals, time, (key, why) -> {});
            List<String> mistakes = new ArrayList<>();
            owners.forEach((owner, stated) -> {
                try {
                    owner.validate(stated, wanted.getOrDefault(owner, Map.of()));
                } catch (IllegalArgumentException e) {
                    String when = time.equals(now) ? "" : "Once a change expires at " + time + ": ";
                    SettingsException.mistakesOf(e).forEach(mistake -> mistakes.add(when + mistake));
                }
            });
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
        }
    }

    /** The owners of these keys, with what is stated for them. */
    Map<Tunable<?>, Map<String, Stated>> of(Collection<String> keys) {
        Map<Tunable<?>, Map<String, Stated>> owners = new LinkedHashMap<>();
        keys.forEach(key -> find(key)
                .ifPresent(
                        address -> owners.put(address.owner(), address.owner().stated())));
        return owners;
    }

    /** Takes on validated settings, and returns how they differ from the old. */
    List<Version.Edit> restate(Map<Tunable<?>, Map<String, Stated>> owners) {
        List<Version.Edit> edits = new ArrayList<>();
        owners.forEach((owner, stated) -> {
            Map<String, Stated> before = owner.effective(Map.of());
            owner.restate(stated);
            Map<String, Stated> after = owner.effective(Map.of());
            Stream.concat(before.keySet().stream(), after.keySet().stream())
                    .distinct()
                    .map(name ->
                            new Version.Edit(owner.key() + "." + name, text(before.get(name)), text(after.get(name))))
                    .filter(edit -> !Objects.equals(edit.oldValue(), edit.newValue()))
                    .forEach(edits::add);
        });
        return List.copyOf(edits);
    }

    static @Nullable String text(@Nullable Stated stated) {
        return stated == null ? null : stated.text();
    }

    /** Puts the journals in force, and returns what had to be skipped, with the cause. */
    Map<String, String> apply(List<Journal> journals, Instant now) {
        Map<String, String> skipped = new TreeMap<>();
        Map<Tunable<?>, Map<String, Stated>> wanted = wanted(journals, now, skipped::put);
        changed.addAll(wanted.keySet());
        for (Tunable<?> owner : List.copyOf(changed)) {
            Map<String, Stated> changes = wanted.getOrDefault(owner, Map.of());
            try {
                if (!changes.equals(owner.changes())) {
                    owner.change(changes, owner.changes().keySet());
                }
            } catch (IllegalArgumentException e) {
                // Only an instance with other settings can have accepted this. It must not hold up the rest.
                skipped.put(owner.key(), String.valueOf(e.getMessage()));
            }
        }
        return skipped;
    }
}
