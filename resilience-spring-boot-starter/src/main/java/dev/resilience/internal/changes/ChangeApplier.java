package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.settings.LiveSettings;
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

/** Validates journals, and applies them to the engine's settings. {@link KeyResolver} explains the terms. */
final class ChangeApplier {

    private static final Pattern OVERRIDE = Pattern.compile("rate-limits\\.[^\\[]+\\.overrides\\[");

    private final Set<LiveSettings<?>> changed = new LinkedHashSet<>();
    private final List<String> skipKeys;
    private final RuleApplier rules;

    ChangeApplier(RuleCatalog catalog, List<String> skipKeys) {
        this.rules = new RuleApplier(catalog);
        this.skipKeys = skipKeys;
    }

    RuleCatalog catalog() {
        return rules.catalog();
    }

    KeyResolver resolver() {
        return new KeyResolver(catalog(), skipKeys);
    }

    private ActiveChanges activeAt(List<Journal> journals, Instant time) {
        return new ActiveChanges(resolver(), journals, time, (key, why) -> {});
    }

    /**
     * Throws unless these owners, with these stated settings, accept the journals now and after each future expiry.
     * Expiries are checked in advance, because there is nobody to report an error to when one happens.
     */
    private void validate(Map<LiveSettings<?>, Map<String, SettingValue>> owners, List<Journal> journals, Instant now) {
        Predicate<String> owned = key -> resolver()
                .find(key)
                .filter(at -> owners.containsKey(at.owner()))
                .isPresent();
        checkAtEach(nowAndExpiries(journals, now, owned), now, time -> {
            Map<LiveSettings<?>, Map<String, SettingValue>> byOwner =
                    activeAt(journals, time).byOwner();
            List<String> mistakes = new ArrayList<>();
            owners.forEach((owner, stated) ->
                    mistakes.addAll(mistakes(() -> owner.validate(stated, byOwner.getOrDefault(owner, Map.of())))));
            return mistakes;
        });
    }

    private static void checkAtEach(Set<Instant> times, Instant now, Function<Instant, List<String>> mistakesAt) {
        for (Instant time : times) {
            String when = time.equals(now) ? "" : "Once a change expires at " + time + ": ";
            List<String> mistakes = mistakesAt.apply(time);
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes.stream().map(when::concat).toList());
            }
        }
    }

    private static Set<Instant> nowAndRuleExpiries(List<Journal> journals, Instant now) {
        return nowAndExpiries(journals, now, key -> RuleKey.parse(key).isPresent());
    }

    private static Set<Instant> nowAndExpiries(List<Journal> journals, Instant now, Predicate<String> keys) {
        Set<Instant> times = new TreeSet<>(Set.of(now));
        journals.forEach(journal -> journal.active().forEach((key, change) -> {
            // A limit may have many timed overrides, and the expiry of one never makes it invalid.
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
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner =
                activeAt(journals, now).byOwner();
        owners.keySet().forEach(owner -> owner.validateRequest(byOwner.getOrDefault(owner, Map.of())));
        Set<String> related = rules.relatedTo(keys, journals);
        if (!related.isEmpty()) {
            Predicate<String> isRelated =
                    key -> RuleKey.parentId(key).filter(related::contains).isPresent();
            checkAtEach(nowAndExpiries(journals, now, isRelated), now, time -> {
                Map<LiveSettings<?>, Map<String, SettingValue>> others =
                        activeAt(journals, time).byOwner();
                return rules.mistakesOfRequest(
                        keys, activeAt(journals, time).managed(), guard -> others.getOrDefault(guard, Map.of()));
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
                .forEach(time -> activeAt(List.of(stored), time)
                        .byOwner()
                        .forEach((owner, changes) -> acceptedChanges(owner, changes, invalid::putIfAbsent)));
        for (Instant time : nowAndRuleExpiries(List.of(stored), now)) {
            Map<String, Change> changes = activeAt(List.of(stored), time).managed();
            if (!changes.isEmpty()) {
                RuleLayout layout = new RuleLayout(catalog(), changes);
                layout.invalidOverrides.forEach(key -> invalid.putIfAbsent(key, layout.invalid.getOrDefault(key, "")));
            }
        }
        String skip =
                Stream.concat(skipKeys.stream(), invalid.keySet().stream()).collect(Collectors.joining(","));
        if (!invalid.isEmpty()) {
            throw new SettingsException(
                    List.of("resilience.store (" + store + ") has changes that conflict with the current settings: "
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

    /** As many of the changes as pass the check together. Each rejected setting is passed to {@code skip}. */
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
                .forEach(key -> resolver()
                        .find(key)
                        .ifPresent(address ->
                                owners.put(address.owner(), address.owner().stated())));
        return owners;
    }

    /**
     * Replaces the configuration that the journals override, and returns how it differs from the old one. If it is
     * invalid for any owner or rule, nothing changes.
     */
    List<Version.Edit> restate(
            Map<LiveSettings<?>, Map<String, SettingValue>> owners,
            SettingsTree tree,
            List<Journal> journals,
            Instant now) {
        RuleCatalog fresh = catalog().under(tree);
        List<String> mistakes = tree.mistakes().isEmpty() ? RuleApplier.mistakesOf(fresh) : tree.mistakes();
        if (!mistakes.isEmpty()) {
            throw new SettingsException(mistakes);
        }
        validate(owners, journals, now);
        checkAtEach(
                nowAndRuleExpiries(journals, now),
                now,
                time -> rules.mistakesUnder(fresh, activeAt(journals, time).managed()));
        List<Version.Edit> edits = new ArrayList<>(rules.restate(fresh));
        owners.forEach((owner, stated) -> {
            Map<String, SettingValue> before = owner.effective(Map.of());
            owner.restate(stated);
            edits.addAll(differences(owner.key() + ".", before, owner.effective(Map.of())));
        });
        return List.copyOf(edits);
    }

    /** The settings whose text differs, each with this prefix before its key. */
    static List<Version.Edit> differences(
            String prefix, Map<String, SettingValue> before, Map<String, SettingValue> after) {
        return Stream.concat(before.keySet().stream(), after.keySet().stream())
                .distinct()
                .map(key -> new Version.Edit(prefix + key, text(before.get(key)), text(after.get(key))))
                .filter(edit -> !Objects.equals(edit.oldValue(), edit.newValue()))
                .toList();
    }

    private static @Nullable String text(@Nullable SettingValue value) {
        return value == null ? null : value.text();
    }

    /** Applies the journals, and returns the keys that had to be skipped, each with its cause. */
    Map<String, String> apply(List<Journal> journals, Instant now) {
        Map<String, String> skipped = new TreeMap<>();
        ActiveChanges active = new ActiveChanges(resolver(), journals, now, skipped::put);
        // Rules come first, because they create and remove owners of other changes.
        changed.addAll(rules.apply(active.managed(), skipped::put));
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = active.byOwner();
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
