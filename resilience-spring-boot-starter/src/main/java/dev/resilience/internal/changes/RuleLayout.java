package dev.resilience.internal.changes;

import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.http.GuardValues;
import dev.resilience.internal.http.RuleSettings;
import dev.resilience.internal.http.StringList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The rules, limits and timeouts that a {@link RuleCatalog} and the changes at one time lead to. Computing it changes
 * nothing, so the same code validates a request and decides what to apply. What cannot apply is left out with its cause.
 */
final class RuleLayout {
    /**
     * @param owner the existing rule or guard, or else a {@linkplain RuleCatalog#draft draft}
     * @param stated for something that changes create, all of its values
     */
    record Part(
            RuleKey key,
            LiveSettings<?> owner,
            Map<String, SettingValue> stated,
            Map<String, SettingValue> changes,
            boolean created) {
        Object settings() {
            return owner.validate(stated, changes);
        }

        GuardValues values() {
            Map<String, SettingValue> values = new LinkedHashMap<>();
            owner.schema().keys().stream()
                    .filter(each -> !each.byDefault().isEmpty())
                    .forEach(each -> values.put(each.name(), new SettingValue(each.byDefault(), "")));
            values.putAll(stated);
            values.putAll(changes);
            values.replaceAll((name, value) -> new SettingValue(owner.schema().clean(name, value.text()), ""));
            return new GuardValues(owner.key(), values);
        }
    }

    /** By {@link RuleKey#id}. */
    final Map<String, Part> parts = new LinkedHashMap<>();

    /** The settings of the rules among the parts. */
    final Map<String, RuleSettings> rules = new LinkedHashMap<>();

    /** The keys whose values cannot apply, each with its cause. */
    final Map<String, String> invalid = new LinkedHashMap<>();

    /** The invalid keys that override configured values. They stop start-up, as they do for any guard. */
    final Set<String> invalidOverrides = new HashSet<>();

    /** The changed keys of things that do not exist, each with its cause. */
    final Map<String, String> orphans = new LinkedHashMap<>();

    private final RuleCatalog catalog;
    private final Map<String, RuleKey> owners = new LinkedHashMap<>();
    private final Map<String, Map<String, SettingValue>> changes = new HashMap<>();
    private final Map<String, String> storedKeys = new HashMap<>();
    private final Set<SettingValue> creatingValues = new HashSet<>();

    /**
     * The {@code changed} values are those of managed keys that have an address. A later one overrides an earlier one.
     */
    RuleLayout(RuleCatalog catalog, Map<String, Change> changed) {
        this.catalog = catalog;
        catalog.configured().stream().filter(catalog::manages).forEach(key -> owners.put(key.id(), key));
        changed.forEach((stored, change) -> {
            RuleKey key = RuleKey.parse(stored).orElseThrow();
            String setting = catalog.address(key).setting();
            owners.putIfAbsent(key.id(), key);
            changes.computeIfAbsent(key.id(), absent -> new LinkedHashMap<>()).put(setting, change.toSettingValue());
            if (change.creates()) {
                creatingValues.add(change.toSettingValue());
            }
            storedKeys.put(key.id() + "." + setting, stored);
        });
        Set<String> named = new HashSet<>();
        for (RuleKey rule : owners(RuleKey.Type.RULE)) {
            Stream.of(catalog.stated(rule), changesOf(rule))
                    .flatMap(values -> Stream.ofNullable(values.get("limits")))
                    .forEach(limits -> StringList.valueOf(limits.text())
                            .forEach(name -> named.add(
                                    RuleKey.of(RuleKey.Type.LIMIT, name).id())));
        }
        owners(RuleKey.Type.LIMIT).forEach(limit -> addLimit(limit, named.contains(limit.id())));
        owners(RuleKey.Type.RULE).forEach(this::addRule);
        owners(RuleKey.Type.TIMEOUT).stream()
                .filter(key -> !parts.containsKey(key.id()))
                .forEach(key -> orphan(key, changesOf(key)));
    }

    private List<RuleKey> owners(RuleKey.Type type) {
        return owners.values().stream().filter(key -> key.type() == type).toList();
    }

    private Map<String, SettingValue> changesOf(RuleKey key) {
        return new LinkedHashMap<>(changes.getOrDefault(key.id(), Map.of()));
    }

    private void addLimit(RuleKey key, boolean named) {
        Map<String, SettingValue> own = changesOf(key);
        Map<String, SettingValue> creating = new LinkedHashMap<>(own);
        creating.values().retainAll(creatingValues);
        Map<String, SettingValue> stated = catalog.stated(key);

        boolean wanted = named || !creating.isEmpty() || catalog.live(key) != null || isStandalone(stated);
        if (catalog.hasEntry(key) && wanted && (catalog.isConfigured(key) || creating.isEmpty())) {
            // These stay as they were when the limit was created, even if a release has since configured it.
            for (String fixed : RuleKey.CREATION_SETTINGS) {
                SettingValue value = own.remove(fixed);
                if (value != null && creating.containsKey(fixed)) {
                    stated.put(fixed, value);
                } else if (value != null) {
                    invalid.put(
                            storedKey(key, fixed), key.owner() + "." + fixed + ": this cannot be changed at run time.");
                }
            }
            add(key, stated, own, this::checkLimit);
        } else if (creating.containsKey(key.type().required)) {
            own.keySet().removeAll(creating.keySet());
            own.keySet()
                    .forEach(setting -> orphans.put(
                            storedKey(key, setting),
                            "it was made for an earlier limit of this name. Reset it, or set it again."));
            create(key, stated, creating, this::checkLimit);
        } else {
            orphan(key, own);
        }
    }

    private static boolean isStandalone(Map<String, SettingValue> stated) {
        SettingValue standalone = stated.get("standalone");
        return standalone != null
                && Values.parse(boolean.class, standalone.text()).equals(true);
    }

    private void checkLimit(Part part) {
        var unused = part.settings();
        GuardValues limit = part.values();
        Per per = limit.per();
        if (part.stated.containsKey("pointcut") && catalog.live(part.key) == null) {
            throw new IllegalArgumentException(limit.key() + ".pointcut: this needs a restart.");
        }
        if (per == null) {
            return;
        }
        if (per.source() == Per.Source.EXPRESSION && creatingValues.contains(part.stated.get("per"))) {
            throw new IllegalArgumentException(limit.key()
                    + ".per: an expression cannot be set at run time. Use ip, user, tenant, route or header:<name>.");
        }
        prefixMistakes(limit.key(), () -> {
            if (catalog.rules != null) {
                catalog.rules.checkCallers(limit);
            } else if (part.created) {
                Keys.checkKnown(per, catalog.engine.host());
            }
        });
    }

    private void addRule(RuleKey key) {
        Map<String, SettingValue> own = changesOf(key);
        if (catalog.isConfigured(key)) {
            add(key, catalog.stated(key), own, this::checkRule);
        } else if (own.containsKey(key.type().required) && own.values().stream().anyMatch(creatingValues::contains)) {
            create(key, Map.of(), own, this::checkRule);
        } else {
            orphan(key, own);
        }
        Part rule = parts.get(key.id());
        if (rule != null) {
            rules.put(key.id(), (RuleSettings) rule.settings());
            addTimeout(rule);
        }
    }

    /** A configured rule without changes was checked when it was loaded. A change to its limits must not remove it. */
    private void checkRule(Part rule) {
        RuleSettings settings = (RuleSettings) rule.settings();
        prefixMistakes(rule.key.owner(), () -> {
            List<GuardValues> limits = limitsOf(settings, NamedGuard::changes);
            if (rule.created || !rule.changes.isEmpty()) {
                Objects.requireNonNull(catalog.rules).checkRule(limits);
            }
        });
    }

    /** Throws unless a rule's limits all exist. {@code changesOfOthers} gives the changes of those that are not managed. */
    List<GuardValues> limitsOf(RuleSettings rule, Function<NamedGuard<?>, Map<String, SettingValue>> changesOfOthers) {
        List<GuardValues> limits = new ArrayList<>();
        for (String name : rule.limits()) {
            RuleKey key = RuleKey.of(RuleKey.Type.LIMIT, name);
            Part part = parts.get(key.id());
            if (part != null) {
                limits.add(part.values());
            } else if (!catalog.manages(key) && catalog.live(key) instanceof NamedGuard<?> guard) {
                limits.add(new GuardValues(guard.key(), guard.effective(changesOfOthers.apply(guard))));
            } else {
                throw new IllegalArgumentException(whyMissing(key));
            }
        }
        return limits;
    }

    private String whyMissing(RuleKey limit) {
        if (invalid.keySet().stream()
                .flatMap(key -> RuleKey.parse(key).stream())
                .anyMatch(key -> key.id().equals(limit.id()))) {
            return "its limit " + Text.quote(limit.name()) + " is invalid.";
        }
        return catalog.live(limit) == null && !changes.containsKey(limit.id())
                ? catalog.notFoundMessage(limit) + " A limit must exist for as long as a rule uses it."
                : "it uses " + limit.owner()
                        + ", which would not exist. A limit must exist for as long as a rule uses it.";
    }

    private void addTimeout(Part rule) {
        RuleKey key = RuleKey.of(RuleKey.Type.RULE, rule.owner.key().substring(RuleKey.Type.RULE.prefix.length() + 1))
                .timeout();
        SettingValue changed = rule.changes.get("timeout");
        SettingValue duration = changed != null ? changed : rule.stated.get("timeout");
        if (duration != null && catalog.manages(key)) {
            Layers.Layer layer = changed != null || rule.created ? Layers.Layer.CHANGE : Layers.Layer.RULE;
            add(
                    key,
                    catalog.layers(key)
                            .with(layer, Map.of("duration", duration))
                            .merge(),
                    changesOf(key),
                    Part::settings);
        }
    }

    /** Adds what is configured, with as many of its changes as are valid. */
    private void add(
            RuleKey key, Map<String, SettingValue> stated, Map<String, SettingValue> own, Consumer<Part> check) {
        try {
            LiveSettings<?> owner = ownerOf(key, stated);
            Map<String, SettingValue> accepted = ChangeApplier.accepted(
                    own, tried -> check.accept(new Part(key, owner, stated, tried, false)), (setting, why) -> {
                        invalid.put(storedKey(key, setting), why);
                        invalidOverrides.add(storedKey(key, setting));
                    });
            Part part = new Part(key, owner, stated, accepted, false);
            if (accepted.isEmpty()) {
                check.accept(part);
            }
            parts.put(key.id(), part);
        } catch (IllegalArgumentException e) {
            retryAsConfigured(key, stated, own, check, e);
        }
    }

    /**
     * A configured limit must stay active even if a stored {@code per} or {@code shared} cannot work on this instance.
     */
    private void retryAsConfigured(
            RuleKey key,
            Map<String, SettingValue> stated,
            Map<String, SettingValue> own,
            Consumer<Part> check,
            IllegalArgumentException mistake) {
        String why = String.valueOf(mistake.getMessage());
        Map<String, SettingValue> configured = catalog.stated(key);
        if (key.type() == RuleKey.Type.LIMIT && !configured.equals(stated)) {
            stated.keySet().stream()
                    .filter(setting -> !Objects.equals(stated.get(setting), configured.get(setting)))
                    .forEach(setting -> invalid.put(storedKey(key, setting), why));
            add(key, configured, own, check);
        } else {
            invalid.put(key.owner(), why.contains(key.owner()) ? why : key.owner() + ": " + why);
        }
    }

    /** Adds a rule or limit that changes create, unless any of its values is invalid. */
    private void create(
            RuleKey key, Map<String, SettingValue> defaults, Map<String, SettingValue> values, Consumer<Part> check) {
        Map<String, SettingValue> stated = new LinkedHashMap<>(defaults);
        stated.putAll(values);
        try {
            Part part = new Part(key, ownerOf(key, stated), stated, Map.of(), true);
            check.accept(part);
            parts.put(key.id(), part);
        } catch (IllegalArgumentException e) {
            values.keySet().forEach(setting -> invalid.put(storedKey(key, setting), String.valueOf(e.getMessage())));
        }
    }

    private LiveSettings<?> ownerOf(RuleKey key, Map<String, SettingValue> stated) {
        LiveSettings<?> live = catalog.live(key);
        return live != null ? live : catalog.draft(key, stated);
    }

    private void orphan(RuleKey key, Map<String, SettingValue> own) {
        own.keySet().forEach(setting -> orphans.put(storedKey(key, setting), catalog.notFoundMessage(key)));
    }

    private String storedKey(RuleKey key, String setting) {
        return storedKeys.getOrDefault(key.id() + "." + setting, key.owner() + "." + setting);
    }

    /** Runs a check, and puts the key before its error message. */
    static void prefixMistakes(String key, Runnable check) {
        try {
            check.run();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(key + ": " + e.getMessage(), e);
        }
    }
}
