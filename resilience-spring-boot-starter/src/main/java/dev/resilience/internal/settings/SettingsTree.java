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
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.core.env.ConfigurableEnvironment;

/** What the environment states under {@code resilience}: named entries, defaults for each kind, and sections. */
public final class SettingsTree {
    private static final Schema<StarterSettings> ROOT = new Schema<>(StarterSettings.class);

    /** One name of one kind. */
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
    private final Set<String> wrongColons = new HashSet<>();
    private final Map<Id, Entry> entries = new LinkedHashMap<>();
    private final Set<Id> faulty = new HashSet<>();
    private final Map<GuardKind, Map<String, SettingValue>> defaults = new HashMap<>();
    private final List<Property> unclaimed = new ArrayList<>();
    private final Set<String> sections = new LinkedHashSet<>(List.of("defaults"));
    private final Map<String, SettingValue> root = new LinkedHashMap<>();
    private final StarterSettings starter;

    public SettingsTree(ConfigurableEnvironment environment) {
        for (Property property : new PropertyReader(environment, SettingsTree::identity, mistakes::add).read()) {
            if (TypingMistakes.hasWrongColon(property.value().text())) {
                wrongColons.add(property.value().origin() + ")");
            }
            try {
                if (Names.same(property.path().get(0), "defaults")) {
                    addDefault(property);
                } else if (ROOT.keys().stream()
                        .anyMatch(key -> Names.same(key.name(), String.join("", property.path())))) {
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

    /**
     * What two statements of one setting have in common. A variable does not show where a word ends, so dots do not
     * count, except after a guard's name: pay.max-backoff is not pay-max.backoff.
     */
    private static String identity(Property property) {
        int nameAt = kindLength(property, 0);
        if (nameAt == 0 || property.path().size() <= nameAt + 1) {
            return Names.squash(String.join("", property.path()));
        }
        GuardKind kind = kindAt(property, 0, nameAt).orElseThrow();
        Address address = Address.of(property, kind, nameAt);
        String setting = address.setting;
        try {
            setting = kind.schema().canonical(setting);
        } catch (IllegalArgumentException unknown) {
            // It is reported when it is added.
        }
        return Names.squash(kind.key() + "." + address.name + "." + setting);
    }

    /** The rest of a key after its kind. */
    private record Address(String name, String setting) {
        static Address of(Property property, GuardKind kind, int nameAt) {
            int settingAt = property.fromVariable() ? settingAt(property, kind, nameAt) : nameAt + 1;
            String setting = property.key(settingAt);
            return new Address(
                    property.key(nameAt, settingAt).replace('.', '-'),
                    // In TIERS_GOLD_PLUS only the first separator is a dot.
                    property.fromVariable() ? setting.replace('.', '-').replaceFirst("-", ".") : setting);
        }
    }

    /** How many elements, from the given one, spell a kind. 0 if none do. */
    private static int kindLength(Property property, int from) {
        return IntStream.rangeClosed(1, Math.min(2, property.path().size() - from))
                .filter(length -> kindAt(property, from, length).isPresent())
                .findFirst()
                .orElse(0);
    }

    private static Optional<GuardKind> kindAt(Property property, int from, int length) {
        return GuardKind.find(property.key(from, from + length).replace(".", ""));
    }

    private void addDefault(Property property) {
        int length = kindLength(property, 1);
        if (length == 0) {
            throw new IllegalArgumentException("defaults are stated per kind."
                    + Names.suggest(
                            property.key(1, Math.min(2, property.path().size())),
                            GuardKind.all().stream().map(GuardKind::key).toList()));
        }
        GuardKind kind = kindAt(property, 1, length).orElseThrow();
        String typed = property.key(1 + length);
        if (!hasDefault(kind.schema().key(typed))) {
            throw new IllegalArgumentException("this has no default. State it on the annotation or the entry.");
        }
        put(kind, typed, property.value(), defaults.computeIfAbsent(kind, absent -> new LinkedHashMap<>()));
    }

    /** An annotation cannot leave a boolean or a priority unset, so a default would never apply. */
    public static boolean hasDefault(Schema.Key key) {
        return key.type() != boolean.class
                && key.type() != Priority.class
                && !key.name().equals("pointcut");
    }

    private boolean addEntry(Property property) {
        int nameAt = kindLength(property, 0);
        if (nameAt == 0) {
            return false;
        }
        GuardKind kind = kindAt(property, 0, nameAt).orElseThrow();
        if (property.path().size() <= nameAt + 1) {
            if (property.value().text().isBlank()) {
                return true; // A heading with nothing under it.
            }
            throw new IllegalArgumentException("a value needs a name and a setting: resilience." + kind.key()
                    + ".<name>." + kind.schema().keys().iterator().next().name() + ".");
        }
        Address address = Address.of(property, kind, nameAt);
        String name = address.name;
        Names.check(name);
        Id id = Id.of(kind, name);
        Entry entry = entries.computeIfAbsent(
                id, absent -> new Entry(kind, name, property.value().origin(), new LinkedHashMap<>()));
        try {
            put(kind, address.setting, property.value(), entry.settings);
        } catch (IllegalArgumentException e) {
            faulty.add(id);
            throw e;
        }
        return true;
    }

    /** In RATE_LIMITS_PER_USER_MAX_WAIT nothing marks where the name ends. The longest known setting is taken. */
    private static int settingAt(Property property, GuardKind kind, int nameAt) {
        return IntStream.range(nameAt + 1, property.path().size())
                .filter(at -> kind.schema().keys().stream()
                        .anyMatch(key -> Names.same(
                                key.name(),
                                key.map()
                                        ? property.path().get(at)
                                        : property.key(at).replace(".", ""))))
                .findFirst()
                .orElse(nameAt + 1);
    }

    private static void put(GuardKind kind, String typed, SettingValue value, Map<String, SettingValue> into) {
        kind.schema().clean(typed, value.text());
        into.put(kind.schema().canonical(typed), value);
    }

    /** All that is stated outside the guards' entries and defaults, by its key after {@code resilience}. */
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

    /** Whether the entry had a mistake. What is left of it could only cause more. */
    public boolean isFaulty(Id id) {
        return faulty.contains(id);
    }

    public Map<String, SettingValue> defaults(GuardKind kind) {
        return defaults.getOrDefault(kind, Map.of());
    }

    /** What this tree states for one guard. */
    public Layers layers(Id id) {
        Entry entry = entries.get(id);
        return Layers.EMPTY
                .with(Layers.Layer.DEFAULTS, defaults(id.kind))
                .with(Layers.Layer.ENTRY, entry == null ? Map.of() : entry.settings);
    }

    /** Takes all that is stated under {@code resilience.<name>}. What nobody takes is a mistake. */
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

    /** Takes and binds a section. If it has mistakes, they are kept for the report and the defaults stand in. */
    public <S> S section(String name, Class<S> type) {
        return bind("resilience." + name, new Schema<>(type), claim(name));
    }

    /** Binds what was claimed, in the same way. */
    public synchronized <S> S bind(String prefix, Schema<S> schema, Map<String, SettingValue> stated) {
        try {
            return schema.bind(prefix, stated);
        } catch (SettingsException e) {
            mistakes.addAll(e.mistakes());
            return schema.bind(prefix, Map.of());
        }
    }

    /** Adds to the start-up report. */
    public synchronized void report(Collection<String> more) {
        mistakes.addAll(more);
    }

    public synchronized List<String> mistakes() {
        return mistakes.stream().map(this::explained).toList();
    }

    /** A value such as {@code user：ann} may be right. Where it is not, it is most likely a key with its value. */
    private String explained(String mistake) {
        return wrongColons.stream().anyMatch(mistake::contains) ? mistake + " " + TypingMistakes.COLON_ADVICE : mistake;
    }

    /**
     * The properties that nobody took, once every section has been claimed. Variables are judged apart, because a
     * platform may set some that only happen to start with our prefix.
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
