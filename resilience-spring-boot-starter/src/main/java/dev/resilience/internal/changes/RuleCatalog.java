package dev.resilience.internal.changes;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.internal.http.HttpProperties;
import dev.resilience.internal.http.HttpRule;
import dev.resilience.internal.http.HttpRules;
import dev.resilience.internal.methods.RuleUsages;
import dev.resilience.internal.settings.SettingsTree;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the configuration states for HTTP rules, and for the limits and timeouts that only they use. These are
 * <em>managed</em>: whether they exist follows from the configuration and the changes. A guard that a method, a route or
 * code has defined is not.
 */
final class RuleCatalog {

    final Engine engine;

    /** Null in an application without Spring Web. */
    final @Nullable HttpRules rules;

    private final RuleUsages usages;
    private final SettingsTree tree;
    private final Map<String, RuleKey> owners = new LinkedHashMap<>();
    private final Map<String, Map<String, SettingValue>> statedRules = new HashMap<>();

    RuleCatalog(Engine engine, RuleUsages usages, @Nullable HttpRules rules, SettingsTree tree) {
        this.engine = engine;
        this.usages = usages;
        this.rules = rules;
        this.tree = tree;
        tree.entries().values().stream()
                .filter(entry -> entry.kind().is(Kind.RATE_LIMIT))
                .map(entry -> RuleKey.of(RuleKey.Type.LIMIT, entry.name()))
                .forEach(key -> owners.put(key.id(), key));
        if (rules != null) {
            HttpProperties.named(tree, "rules").forEach((name, stated) -> {
                RuleKey key = RuleKey.of(RuleKey.Type.RULE, name);
                owners.put(key.id(), key);
                statedRules.put(key.id(), canonical(stated));
            });
        }
    }

    private static Map<String, SettingValue> canonical(Map<String, SettingValue> stated) {
        Map<String, SettingValue> canonical = new LinkedHashMap<>();
        stated.forEach((typed, value) -> canonical.put(
                HttpRule.SCHEMA.keys().stream()
                        .map(Schema.Key::name)
                        .filter(name -> Names.same(name, typed))
                        .findFirst()
                        .orElse(typed),
                value));
        return canonical;
    }

    RuleCatalog under(SettingsTree fresh) {
        return new RuleCatalog(engine, usages, rules, fresh);
    }

    Optional<RuleKey> managed(String key) {
        return RuleKey.parse(key).filter(this::manages);
    }

    boolean manages(RuleKey key) {
        if (key.type() != RuleKey.Type.LIMIT && (rules == null || key.parent().isEmpty())) {
            return false;
        }
        return !(live(key) instanceof NamedGuard<?> guard) || isRemovable(guard);
    }

    boolean isRemovable(NamedGuard<?> guard) {
        return usages.isRemovable(guard);
    }

    @Nullable
    LiveSettings<?> live(RuleKey key) {
        if (key.type() == RuleKey.Type.RULE) {
            return rules == null ? null : rules.find(key.name());
        }
        return engine.find(key.type().kind(), key.name()).orElse(null);
    }

    /** A new owner, which has no effect until it is added to the engine. It throws if the settings are invalid. */
    LiveSettings<?> draft(RuleKey key, Map<String, SettingValue> stated) {
        Names.check(key.name());
        return key.type() == RuleKey.Type.RULE
                ? new HttpRule(engine, key.name(), stated)
                : key.type().kind().create(engine, key.name(), stated);
    }

    /** The rules and limits that have an entry in the configuration. */
    Collection<RuleKey> configured() {
        return owners.values();
    }

    boolean hasEntry(RuleKey key) {
        return owners.containsKey(key.id());
    }

    /** Whether the configuration alone is enough to create this rule or limit. */
    boolean isConfigured(RuleKey key) {
        return hasEntry(key) && (key.type() == RuleKey.Type.RULE || stated(key).containsKey(key.type().required));
    }

    /** The configured values. For a guard, they include the defaults of its kind. */
    Map<String, SettingValue> stated(RuleKey key) {
        return key.type() == RuleKey.Type.RULE
                ? new LinkedHashMap<>(statedRules.getOrDefault(key.id(), Map.of()))
                : layers(key).merge();
    }

    Layers layers(RuleKey guard) {
        return tree.layers(SettingsTree.Id.of(guard.type().kind(), guard.name()));
    }

    /**
     * An address whose owner has only the configured values, so it is the same before and after a change creates the
     * rule or limit.
     */
    Engine.Address address(RuleKey key) {
        LiveSettings<?> live = live(key);
        Schema<?> schema = key.type() == RuleKey.Type.RULE
                ? HttpRule.SCHEMA
                : key.type().kind().schema();
        if (live == null) {
            Names.check(key.name());
        }
        Configured<?> owner = new Configured<>(
                live == null ? key.owner() : live.key(),
                schema,
                live != null && key.type() == RuleKey.Type.TIMEOUT ? live.stated() : stated(key));
        Optional<String> creationSetting = RuleKey.CREATION_SETTINGS.stream()
                .filter(name -> key.type() == RuleKey.Type.LIMIT && Names.same(name, key.setting()))
                .findFirst();
        return new Engine.Address(owner, creationSetting.orElseGet(() -> owner.changeable(key.setting())));
    }

    /** Says that the name does not exist, and suggests the nearest name. */
    String notFoundMessage(RuleKey key) {
        List<String> known = key.type() == RuleKey.Type.RULE
                ? Objects.requireNonNull(rules).names()
                : engine.guards()
                        .filter(guard -> guard.kind().equals(key.type().kind()))
                        .map(NamedGuard::name)
                        .toList();
        return "There is no " + Text.quote(key.name()) + " among the " + key.type().prefix + "."
                + Names.suggest(
                        key.name(),
                        known.stream()
                                .filter(name -> !Names.same(name, key.name()))
                                .toList());
    }

    private static final class Configured<S> extends LiveSettings<S> {
        Configured(String key, Schema<S> schema, Map<String, SettingValue> stated) {
            super(key, schema, stated);
        }
    }
}
