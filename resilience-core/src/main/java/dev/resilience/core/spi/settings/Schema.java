package dev.resilience.core.spi.settings;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys, types and defaults of a settings record, read from its components. Thread-safe. */
public final class Schema<S> {
    /**
     * One setting, as its {@link Setting} annotation describes it. The entries of a map are set one by one, as in
     * {@code tiers.gold}.
     *
     * @param type the type of the value, or of a map's values
     * @param byDefault the default as text, or empty if there is none
     * @param required an example value if the setting is required, and otherwise empty
     */
    public record Key(
            String name,
            Class<?> type,
            boolean map,
            String byDefault,
            String required,
            boolean perMethod,
            boolean fixed,
            boolean exactNames) {
        static Key of(RecordComponent component) {
            boolean map = component.getType() == Map.class;
            Class<?> type = map
                    ? (Class<?>) ((ParameterizedType) component.getGenericType()).getActualTypeArguments()[1]
                    : component.getType();
            String name = Names.kebab(component.getName());
            Setting setting = component.getAnnotation(Setting.class);
            return setting == null
                    ? new Key(name, type, map, "", "", false, false, false)
                    : new Key(
                            name,
                            type,
                            map,
                            setting.value(),
                            setting.required(),
                            setting.perMethod(),
                            setting.perMethod() || setting.fixed(),
                            setting.exactNames());
        }
    }

    /** A setting, and then a name after a dot, in brackets, or both. */
    private static final Pattern NAMED_ENTRY = Pattern.compile("(?s)([^.。．\\[]+)(?:[.。．]?\\[(.*)]|[.。．](.*))");

    private static final int MAX_CACHED_VALUES = 1000;

    /** For longer values, only the latest of each setting is cached. A list that grows is a new value each time. */
    private static final int MAX_CACHED_LENGTH = 200;

    /** Longer than any of our own messages. A parser's message may repeat its input, which can be of any length. */
    private static final int MAX_CAUSE_LENGTH = 600;

    private final Map<List<String>, Object> parsed = new ConcurrentHashMap<>();
    private final Map<String, Map.Entry<String, Object>> latestLongValues = new ConcurrentHashMap<>();
    private final Map<String, Key> keys = new LinkedHashMap<>();

    /** The settings that are not maps, by their canonical key. Almost every lookup uses that spelling. */
    private final Map<String, Key> plainKeys = new HashMap<>();

    private final Map<String, Object> defaults = new HashMap<>();
    private final Map<String, String> cleanDefaults = new HashMap<>();
    private final Map<String, SettingValue> statedDefaults = new LinkedHashMap<>();
    private final Constructor<S> constructor;

    /** Reads the schema of a public record. */
    public Schema(Class<S> type) {
        RecordComponent[] components = type.getRecordComponents();
        for (RecordComponent component : components) {
            Key key = Key.of(component);
            keys.put(Names.squash(key.name), key);
            if (!key.map) {
                plainKeys.put(key.name, key);
            }
            if (!key.byDefault.isEmpty()) {
                statedDefaults.put(key.name, new SettingValue(key.byDefault, "built-in default"));
            }
            if (!key.byDefault.isEmpty() || Iterable.class.isAssignableFrom(key.type)) {
                defaults.put(key.name, Values.parse(key.type, key.byDefault));
            }
        }
        defaults.forEach((name, value) -> cleanDefaults.put(name, Values.format(value)));
        try {
            constructor = type.getConstructor(
                    Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(e);
        }
    }

    /** All settings, in the order of the record's components. */
    public Collection<Key> keys() {
        return keys.values();
    }

    Map<String, SettingValue> defaults() {
        return statedDefaults;
    }

    /** The setting with this key, in any spelling. Throws {@link IllegalArgumentException} if there is none. */
    public Key key(String spelling) {
        Key plain = plainKeys.get(spelling);
        if (plain != null) {
            return plain;
        }
        Map.Entry<Key, String> exact = exactEntry(spelling);
        if (exact != null) {
            return exact.getKey();
        }
        String typed = Text.fold(spelling);
        // An environment variable such as READ_ONLY arrives as read.only.
        Key joined = keys.get(Names.squash(typed.replace(".", "")));
        if (joined != null && !joined.map) {
            return joined;
        }
        int dot = typed.indexOf('.');
        Key key = keys.get(Names.squash(dot < 0 ? typed : typed.substring(0, dot)));
        if (key == null || (dot >= 0 && !key.map)) {
            throw new IllegalArgumentException(
                    (typed.isEmpty() ? "the key must end in a setting." : "there is no such setting.")
                            + Names.suggest(
                                    typed, keys().stream().map(Key::name).toList()));
        }
        if (key.map && (dot < 0 || typed.substring(dot + 1).isBlank())) {
            throw needsName(key);
        }
        return key;
    }

    /** The canonical spelling of a key. Throws {@link IllegalArgumentException} if there is no such setting. */
    public String canonical(String spelling) {
        if (plainKeys.containsKey(spelling)) {
            return spelling;
        }
        Map.Entry<Key, String> exact = exactEntry(spelling);
        if (exact != null) {
            return exact.getKey().name + "[" + exact.getValue() + "]";
        }
        String typed = Text.fold(spelling);
        Key key = key(typed);
        return key.map ? key.name + Names.squash(typed.substring(typed.indexOf('.'))) : key.name;
    }

    /** The map and the name, if this is the key of an entry whose name is exact text. */
    private Map.@Nullable Entry<Key, String> exactEntry(String spelling) {
        Matcher parts = NAMED_ENTRY.matcher(spelling);
        Key key = parts.matches() ? keys.get(Names.squash(parts.group(1))) : null;
        if (key == null || !key.exactNames) {
            return null;
        }
        String name = Objects.requireNonNullElse(parts.group(2), parts.group(3));
        if (name.isBlank()) {
            throw needsName(key);
        }
        return Map.entry(key, name);
    }

    private static IllegalArgumentException needsName(Key map) {
        return new IllegalArgumentException("this holds named entries. Set each as " + map.name + ".<name>.");
    }

    /** The normalized text of a value, by which values are compared. It throws if the key or the value is invalid. */
    public String clean(String key, String text) {
        Key setting = key(key);
        String known = text.equals(setting.byDefault) ? cleanDefaults.get(setting.name) : null;
        return known != null ? known : Values.format(parse(setting, text));
    }

    /** Caches values, since many guards use the same few. Classes are not cached: they depend on the class loader. */
    private Object parse(Key key, String text) {
        if (key.type != List.class && text.length() > MAX_CACHED_LENGTH) {
            Map.Entry<String, Object> last = latestLongValues.get(key.name);
            if (last == null || !last.getKey().equals(text)) {
                last = Map.entry(text, Values.parse(key.type, text));
                latestLongValues.put(key.name, last);
            }
            return last.getValue();
        }
        return key.type == List.class || parsed.size() >= MAX_CACHED_VALUES
                ? Values.parse(key.type, text)
                : parsed.computeIfAbsent(List.of(key.name, text), absent -> Values.parse(key.type, text));
    }

    /**
     * Builds the record.
     *
     * @param prefix what messages call these settings, such as {@code rate-limits.search}
     * @throws SettingsException with every mistake
     */
    public S bind(String prefix, Map<String, SettingValue> stated) {
        List<String> mistakes = new ArrayList<>();
        Map<String, Object> values = new HashMap<>(defaults);
        Set<String> mentioned = new HashSet<>();
        stated.forEach((typed, value) -> {
            try {
                Key key = key(typed);
                mentioned.add(key.name);
                values.put(canonical(typed), parse(key, value.text()));
            } catch (IllegalArgumentException e) {
                mistakes.add(mistake(typed.isEmpty() ? prefix : prefix + "." + typed, value, e));
            }
        });
        for (Key key : keys()) {
            if (!key.required.isEmpty() && !mentioned.contains(key.name)) {
                mistakes.add(where(prefix, stated) + ": " + key.name + " is missing. Set it, for example to "
                        + key.required + ".");
            }
        }
        if (mistakes.isEmpty()) {
            try {
                List<@Nullable Object> arguments = new ArrayList<>(keys.size());
                keys().forEach(key -> arguments.add(key.map ? entries(key, values) : values.get(key.name)));
                return constructor.newInstance(arguments.toArray());
            } catch (InvocationTargetException e) {
                SettingsException.mistakesOf(e.getTargetException())
                        .forEach(each -> mistakes.add(where(prefix, stated) + ": " + each));
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
        throw new SettingsException(mistakes);
    }

    /** A message that says where a value comes from, and what is wrong with it. */
    public static String mistake(String key, SettingValue value, IllegalArgumentException wrong) {
        return Text.excerpt(key) + " = " + Text.quote(value.text()) + " (" + value.origin() + "): "
                + Text.shorten(String.valueOf(wrong.getMessage()), MAX_CAUSE_LENGTH);
    }

    private static String where(String prefix, Map<String, SettingValue> stated) {
        String origins =
                stated.values().stream().map(SettingValue::origin).distinct().collect(Collectors.joining("; "));
        return origins.isEmpty() ? prefix : prefix + " (" + origins + ")";
    }

    private static Map<String, Object> entries(Key map, Map<String, Object> values) {
        String prefix = map.name + (map.exactNames ? "[" : ".");
        int suffixLength = map.exactNames ? 1 : 0;
        Map<String, Object> entries = new HashMap<>();
        values.forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                entries.put(key.substring(prefix.length(), key.length() - suffixLength), value);
            }
        });
        return Map.copyOf(entries);
    }
}
