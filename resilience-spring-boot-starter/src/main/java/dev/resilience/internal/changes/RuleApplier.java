package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.Event;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.http.GuardValues;
import dev.resilience.internal.http.HttpRule;
import dev.resilience.internal.http.HttpRules;
import dev.resilience.internal.http.StringList;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Validates {@linkplain RuleLayout layouts}, and makes the engine and the HTTP rules match one. */
final class RuleApplier {
    /** How many rules changes can create, and how many limits. Each limit can hold state for many keys. */
    static final int MAX_CREATED = 100;

    private volatile RuleCatalog catalog;
    private Map<String, RuleLayout.Part> applied = Map.of();

    RuleApplier(RuleCatalog catalog) {
        this.catalog = catalog;
    }

    RuleCatalog catalog() {
        return catalog;
    }

    private static Set<String> idsOf(Set<String> keys) {
        return keys.stream().flatMap(key -> RuleKey.parentId(key).stream()).collect(Collectors.toSet());
    }

    /** The rules and limits of these keys, the rules that ever use those limits, and all the limits of those rules. */
    Set<String> relatedTo(Set<String> keys, List<Journal> journals) {
        Set<String> touched = idsOf(keys);
        Set<String> related = new HashSet<>(touched);
        Set<RuleKey> owners = new HashSet<>(catalog.configured());
        journals.forEach(journal -> journal.active()
                .keySet()
                .forEach(key ->
                        RuleKey.parse(key).ifPresent(each -> owners.add(RuleKey.of(each.type(), each.name())))));
        owners.removeIf(key -> touched.isEmpty() || key.type() != RuleKey.Type.RULE);
        for (RuleKey rule : owners) {
            List<String> group = Stream.concat(
                            Stream.ofNullable(catalog.stated(rule).get("limits"))
                                    .map(SettingValue::text),
                            journals.stream()
                                    .flatMap(journal -> journal.get(rule.owner() + ".limits")
                                            .stack())
                                    .flatMap(change -> Stream.ofNullable(change.value())))
                    .flatMap(names -> StringList.valueOf(names).all().stream())
                    .map(name -> RuleKey.of(RuleKey.Type.LIMIT, name).id())
                    .toList();
            if (touched.contains(rule.id()) || group.stream().anyMatch(touched::contains)) {
                related.add(rule.id());
                related.addAll(group);
            }
        }
        return related;
    }

    /**
     * The mistakes that a request for these keys would cause.
     *
     * @param changesOfOthers the changes, at the same time, of the guards that are not managed
     */
    List<String> mistakesOfRequest(
            Set<String> keys,
            Map<String, Change> changes,
            Function<NamedGuard<?>, Map<String, SettingValue>> changesOfOthers) {
        RuleLayout layout = new RuleLayout(catalog, changes);
        Set<String> mistakes = new LinkedHashSet<>(layout.invalid.values());
        Set<String> requested = keys.stream().map(Names::squash).collect(Collectors.toSet());
        layout.orphans.forEach((key, why) -> {
            if (requested.contains(Names.squash(key))) {
                mistakes.add(key + ": " + why);
            }
        });
        Set<String> touched = idsOf(keys);
        for (RuleKey.Type type : List.of(RuleKey.Type.RULE, RuleKey.Type.LIMIT)) {
            List<RuleKey> created = layout.parts.values().stream()
                    .filter(part -> part.created() && part.key().type() == type)
                    .map(RuleLayout.Part::key)
                    .toList();
            if (created.size() > MAX_CREATED
                    && created.stream().anyMatch(key -> touched.contains(key.id()) && catalog.live(key) == null)) {
                mistakes.add("Changes can create at most " + MAX_CREATED + " " + type.prefix
                        + ". Remove some, or move them to the application's settings.");
            }
        }
        if (mistakes.isEmpty()) {
            checkSender(layout, touched, changesOfOthers);
        }
        return List.copyOf(mistakes);
    }

    private void checkSender(
            RuleLayout layout,
            Set<String> touched,
            Function<NamedGuard<?>, Map<String, SettingValue>> changesOfOthers) {
        layout.rules.forEach((id, rule) -> {
            if (touched.contains(id)
                    || rule.limits().all().stream()
                            .anyMatch(limit -> touched.contains(
                                    RuleKey.of(RuleKey.Type.LIMIT, limit).id()))) {
                RuleKey key = Objects.requireNonNull(layout.parts.get(id)).key();
                RuleLayout.Part timeout = layout.parts.get(key.timeout().id());
                Objects.requireNonNull(catalog.rules)
                        .checkSender(
                                key.name(),
                                rule,
                                layout.limitsOf(rule, changesOfOthers),
                                timeout == null ? null : timeout.values());
            }
        });
    }

    /** The mistakes of a new configuration without any changes. It must be valid alone, for the next start-up. */
    static List<String> mistakesOf(RuleCatalog fresh) {
        RuleLayout layout = new RuleLayout(fresh, Map.of());
        Set<String> mistakes = new LinkedHashSet<>(layout.invalid.values());
        layout.rules.forEach((id, rule) -> {
            RuleLayout.Part part = Objects.requireNonNull(layout.parts.get(id));
            List<GuardValues> limits = layout.limitsOf(rule, guard -> Map.of());
            try {
                RuleLayout.prefixMistakes(
                        part.key().owner(),
                        () -> Objects.requireNonNull(fresh.rules).checkRule(limits));
            } catch (IllegalArgumentException e) {
                mistakes.add(e.getMessage());
            }
        });
        return List.copyOf(mistakes);
    }

    /** The mistakes that these changes have under a fresh configuration, and not under the present one. */
    List<String> mistakesUnder(RuleCatalog fresh, Map<String, Change> changes) {
        Map<String, String> invalid = new RuleLayout(fresh, changes).invalid;
        invalid.keySet().removeAll(new RuleLayout(catalog, changes).invalid.keySet());
        return invalid.values().stream().distinct().toList();
    }

    /** Switches to a configuration that was already validated, and returns how it differs from the old one. */
    List<Version.Edit> restate(RuleCatalog fresh) {
        List<Version.Edit> edits = ChangeApplier.differences("", configuredValues(catalog), configuredValues(fresh));
        catalog = fresh;
        return edits;
    }

    private static Map<String, SettingValue> configuredValues(RuleCatalog from) {
        Map<String, SettingValue> values = new TreeMap<>();
        for (RuleLayout.Part part : new RuleLayout(from, Map.of()).parts.values()) {
            LiveSettings<?> owner = part.owner();
            part.stated()
                    .forEach((name, value) -> values.put(
                            owner.key() + "." + name,
                            new SettingValue(owner.schema().clean(name, value.text()), "")));
        }
        return values;
    }

    /**
     * Applies the changes. Guards are added before the rules that use them, and removed after them, so no request sees
     * a partial change.
     *
     * @return the guards that were managed last time, and that a method or code has taken over since
     */
    List<LiveSettings<?>> apply(Map<String, Change> changes, BiConsumer<String, String> skip) {
        RuleLayout layout = new RuleLayout(catalog, changes);
        layout.invalid.forEach(skip);
        layout.orphans.forEach(skip);
        List<LiveSettings<?>> takenOver = applied.values().stream()
                .filter(part -> !catalog.manages(part.key()))
                .<LiveSettings<?>>map(RuleLayout.Part::owner)
                .toList();
        List<NamedGuard<?>> obsolete = catalog.engine
                .guards()
                .filter(catalog::isRemovable)
                .filter(guard -> catalog.managed(guard.key())
                        .filter(key -> !layout.parts.containsKey(key.id()))
                        .isPresent())
                .toList();
        List<HttpRule> rules = new ArrayList<>();
        boolean differs = !takenOver.isEmpty() || !obsolete.isEmpty();
        List<String> created = layout.parts.values().stream()
                .filter(part -> catalog.live(part.key()) == null)
                .map(part -> part.owner().key())
                .toList();
        List<String> removed = new ArrayList<>();
        for (RuleLayout.Part part : layout.parts.values()) {
            differs |= update(part);
            if (part.owner() instanceof HttpRule rule) {
                rules.add(rule);
            }
        }
        HttpRules http = catalog.rules;
        if (http != null) {
            http.names().stream()
                    .map(name -> RuleKey.of(RuleKey.Type.RULE, name))
                    .filter(key -> !layout.parts.containsKey(key.id()))
                    .forEach(key -> removed.add(key.owner()));
            if (differs || !removed.isEmpty()) {
                http.install(rules);
            }
        }
        obsolete.forEach(this::remove);
        applied = layout.parts;
        // Events are published last, because a listener may make a change of its own.
        obsolete.forEach(guard -> removed.add(guard.key()));
        created.forEach(key -> announce(key, "created"));
        removed.forEach(key -> announce(key, "removed"));
        return takenOver;
    }

    /** Returns whether anything changed. */
    private boolean update(RuleLayout.Part part) {
        LiveSettings<?> owner = part.owner();
        boolean isNew = !owner.equals(catalog.live(part.key()));
        boolean differs =
                !owner.stated().equals(part.stated()) || !owner.changes().equals(part.changes());
        if (differs && catalog.manages(part.key())) {
            owner.replace(part.stated(), part.changes());
        }
        if (isNew && owner instanceof NamedGuard<?> guard) {
            // If code has just defined the name, the rules use that guard, and the changes are applied again.
            var unused = catalog.engine.addProvisional(guard);
        }
        return isNew || differs;
    }

    private void remove(NamedGuard<?> guard) {
        catalog.engine.remove(guard);
        if (guard.settings().standalone()) { // Code may still hold it.
            guard.replace(guard.stated(), Map.of("mode", new SettingValue("off", "its removal")));
        }
    }

    private void announce(String key, String detail) {
        catalog.engine.publish(Event.Type.SETTING_CHANGED, key, detail, null);
    }
}
