package dev.resilience.internal.settings;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.env.ConfigurableEnvironment;

/** The settings under {@code resilience}: named entries, defaults for each kind, and other sections. */
public final class SettingsTree {
    private static final Schema<StarterSettings> ROOT = new Schema<>(StarterSettings.class);
    private static final List<String> ROOT_KEYS =
            ROOT.keys().stream().map(key -> Names.squash(key.name())).toList();

    /** Identifies a guard by its kind and normalized name. */
    public record Id(GuardKind kind, String squashedName) {
        public static Id of(GuardKind kind, String name) {
            return new Id(kind, Names.squash(name));
        }
    }

    /** {@code resilience.<kind>.<name>}. It holds only the settings that are valid, by canonical key. */
    public record Entry(GuardKind kind, String name, String origin, Map<String, SettingValue> settings) {
        public String key() {
            return kind.key() + "." + name;
        }
    }

    private final Set<String> mistakes = new LinkedHashSet<>();
    private final Set<String> wrongColonOrigins = new HashSet<>();
    private final Map<Id, Entry> entries = new LinkedHashMap<>();
    private final Set<Id> faulty = new HashSet<>();
    private final Map<GuardKind, Map<String, SettingValue>> defaults = new HashMap<>();
    private final List<Property> unclaimed = new ArrayList<>();
    private final Set<String> sections = new LinkedHashSet<>(List.of("defaults"));
    private final Map<String, SettingValue> root = new LinkedHashMap<>();
    private final StarterSettings starter;

    public SettingsTree(ConfigurableEnvironment environment) {
        for (Property property : new PropertyReader(environment, PropertyKeys::identity, mistakes::add).read()) {
            if (TypingMistakes.hasWrongColon(property.value().text())) {
                wrongColonOrigins.add(property.value().origin() + ")");
            }
            try {
                if (Names.same(property.path().get(0), "defaults")) {
                    addDefault(property);
                } else if (ROOT_KEYS.contains(Names.squash(String.join("", property.path())))) {
                    root.put(property.key(0), property.value());
                } else if (!addEntry(property)) {
                    unclaimed.add(property);
                }
            } catch (IllegalArgumentException e) {
                mistakes.add(property.mistake(e));
            }
        }
        starter = bind("resilience", ROOT, root);
    }

    private void addDefault(Property property) {
        int length = PropertyKeys.kindLength(property, 1);
        if (length == 0) {
            throw new IllegalArgumentException("defaults are set for each kind of guard."
                    + Names.suggest(
                            property.key(1, Math.min(2, property.path().size())),
                            GuardKind.all().stream().map(GuardKind::key).toList()));
        }
        GuardKind kind = PropertyKeys.kindAt(property, 1, length).orElseThrow();
        String typed = property.key(1 + length);
        if (!hasDefault(kind.schema().key(typed))) {
            throw new IllegalArgumentException("this has no default. Set it on the annotation or the entry.");
        }
        put(kind, typed, property.value(), defaults.computeIfAbsent(kind, absent -> new LinkedHashMap<>()));
    }

    /** An annotation cannot leave a boolean or a priority unset, so a default would never apply. */
    public static boolean hasDefault(Schema.Key key) {
        return key.type() != boolean.class
                && key.type() != Priority.class
                && !key.exactNames()
                && !key.name().equals("pointcut");
    }

    private boolean addEntry(Property property) {
        int nameAt = PropertyKeys.kindLength(property, 0);
        if (nameAt == 0) {
            return false;
        }
        GuardKind kind = PropertyKeys.kindAt(property, 0, nameAt).orElseThrow();
        if (property.path().size() <= nameAt + 1) {
            if (property.value().text().isBlank()) {
                return true; // A heading with nothing under it.
            }
            throw new IllegalArgumentException("a value needs a name and a setting: resilience." + kind.key()
                    + ".<name>." + kind.schema().keys().iterator().next().name() + ".");
        }
        PropertyKeys.NameAndSetting parts = PropertyKeys.NameAndSetting.of(property, kind, nameAt);
        String name = parts.name();
        Names.check(name);
        Id id = Id.of(kind, name);
        Entry entry = entries.computeIfAbsent(
                id, absent -> new Entry(kind, name, property.value().origin(), new LinkedHashMap<>()));
        try {
            if (property.fromVariable()
                    && !property.hasExactName()
                    && kind.schema().key(parts.setting()).exactNames()) {
                throw new IllegalArgumentException(
                        "this name is exact text, whose case and dashes an environment variable"
                                + " loses. Set it in application.yml, or in SPRING_APPLICATION_JSON.");
            }
            put(kind, parts.setting(), property.value(), entry.settings);
        } catch (IllegalArgumentException e) {
            faulty.add(id);
            throw e;
        }
        return true;
    }

    private static void put(GuardKind kind, String typed, SettingValue value, Map<String, SettingValue> into) {
        kind.schema().clean(typed, value.text());
        into.put(kind.schema().canonical(typed), value);
    }

    /** All settings outside the guards' entries and defaults, by their key after {@code resilience}. */
    public Map<String, SettingValue> sectionProperties() {
        Map<String, SettingValue> all = new LinkedHashMap<>(root);
        unclaimed.forEach(property -> all.put(property.key(0), property.value()));
        return all;
    }

    public StarterSettings starter() {
        return starter;
    }

    public Map<Id, Entry> entries() {
        return Collections.unmodifiableMap(entries);
    }

    /** Whether the entry had a mistake. Using the rest of it would only cause misleading follow-up errors. */
    public boolean isFaulty(Id id) {
        return faulty.contains(id);
    }

    public Map<String, SettingValue> defaults(GuardKind kind) {
        return defaults.getOrDefault(kind, Map.of());
    }

    /** The defaults and the entry of one guard. */
    public Layers layers(Id id) {
        Entry entry = entries.get(id);
        return Layers.EMPTY
                .with(Layers.Layer.DEFAULTS, defaults(id.kind))
                .with(Layers.Layer.ENTRY, entry == null ? Map.of() : entry.settings);
    }

    /**
     * Returns the settings under {@code resilience.<name>}, and marks them as known. Unclaimed settings are mistakes.
     */
    public synchronized Map<String, SettingValue> claim(String name) {
        sections.add(name);
        Map<String, SettingValue> section = new LinkedHashMap<>();
        unclaimed.stream()
                .filter(property -> Names.same(property.path().get(0), name))
                .filter(property ->
                        property.path().size() > 1 || !property.value().text().isBlank())
                .forEach(property -> section.put(property.key(1), property.value()));
        return section;
    }

    /** Claims and binds a section. If it has mistakes, they go to the start-up report and the defaults are returned. */
    public <S> S section(String name, Class<S> type) {
        return bind("resilience." + name, new Schema<>(type), claim(name));
    }

    /** Binds settings that were already claimed. Mistakes are handled as in {@link #section}. */
    public synchronized <S> S bind(String prefix, Schema<S> schema, Map<String, SettingValue> stated) {
        try {
            return schema.bind(prefix, stated);
        } catch (SettingsException e) {
            mistakes.addAll(e.mistakes());
            return schema.bind(prefix, Map.of());
        }
    }

    /** Adds mistakes to the start-up report. */
    public synchronized void report(Collection<String> more) {
        mistakes.addAll(more);
    }

    public synchronized void report(String mistake) {
        mistakes.add(mistake);
    }

    public synchronized List<String> mistakes() {
        return mistakes.stream().map(this::explained).toList();
    }

    /**
     * A value with a full-width colon, such as {@code user：ann}, can be valid. If it is invalid, it is most likely a
     * key and its value that YAML did not split, so the mistake gets advice on colons.
     */
    private String explained(String mistake) {
        return wrongColonOrigins.stream().anyMatch(mistake::contains)
                ? mistake + " " + TypingMistakes.COLON_ADVICE
                : mistake;
    }

    /**
     * Describes the unclaimed properties, after every section has been claimed. Environment variables are listed
     * separately, because a platform may set some that start with our prefix by coincidence.
     */
    public synchronized List<String> unknown(boolean variables) {
        List<String> known = Stream.of(
                        GuardKind.all().stream().map(GuardKind::key),
                        ROOT.keys().stream().map(Schema.Key::name),
                        sections.stream())
                .flatMap(names -> names)
                .toList();
        return unclaimed.stream()
                .filter(property -> property.fromVariable() == variables)
                .filter(property -> sections.stream()
                        .noneMatch(name -> Names.same(property.path().get(0), name)))
                .map(property -> property.where() + ": there is no such setting."
                        + Names.suggest(property.path().get(0), known))
                .toList();
    }
}
