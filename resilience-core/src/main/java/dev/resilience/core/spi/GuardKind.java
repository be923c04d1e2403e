package dev.resilience.core.spi;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.function.Function;

/**
 * A kind of guard, such as rate limits. To add one, write a public subclass with no constructor arguments, and name it
 * in {@code META-INF/services/dev.resilience.core.spi.GuardKind}. The six built-in kinds are found in the same way.
 */
public abstract class GuardKind {
    /** What a guard is created from. Its constructor passes this on to that of {@link NamedGuard}. */
    public record Definition(Engine engine, GuardKind kind, String name, Map<String, SettingValue> stated) {}

    /** A holder class, because the outer class cannot safely load its own subclasses while it is being initialized. */
    private static final class Known {
        static final List<GuardKind> ALL = Services.all(GuardKind.class)
                .sorted(Comparator.comparingInt(
                        kind -> Kind.of(kind.key).map(Kind::ordinal).orElse(Integer.MAX_VALUE)))
                .toList();

        static final Map<String, GuardKind> BY_KEY = byKey(ALL);
    }

    private final String key;
    private final Schema<? extends GuardSettings> schema;
    private final Function<Definition, NamedGuard<?>> factory;

    /**
     * Declares a kind.
     *
     * @param key the kind's name in settings, meters and actuator paths, such as {@code rate-limits}
     * @param settings a public record, whose components are the settings
     */
    protected <S extends GuardSettings> GuardKind(
            String key, Class<S> settings, Function<Definition, NamedGuard<S>> factory) {
        this.key = key;
        this.schema = new Schema<>(settings);
        this.factory = factory::apply;
    }

    /** Fails unless the kinds have a key each, and include all the built-in ones. */
    static Map<String, GuardKind> byKey(List<GuardKind> kinds) {
        Map<String, GuardKind> byKey = new HashMap<>();
        for (GuardKind kind : kinds) {
            GuardKind other = byKey.put(Names.squash(kind.key), kind);
            if (other != null) {
                throw new ServiceConfigurationError(
                        other.getClass().getName() + " and " + kind.getClass().getName() + " both declare the kind \""
                                + kind.key + "\". Give one another key.");
            }
        }
        for (Kind builtIn : Kind.values()) {
            if (!byKey.containsKey(Names.squash(builtIn.key()))) {
                throw new ServiceConfigurationError("META-INF/services/" + GuardKind.class.getName() + " does not list "
                        + builtIn.key() + ". Keep and merge these files when you repackage resilience-core.");
            }
        }
        return byKey;
    }

    /** The built-in kinds in their order, and then the others. */
    public static List<GuardKind> all() {
        return Known.ALL;
    }

    /** The kind that implements this built-in one. */
    public static GuardKind of(Kind builtIn) {
        return Known.ALL.get(builtIn.ordinal());
    }

    /** Finds a kind by its key, without regard to dashes or case. */
    public static Optional<GuardKind> find(String key) {
        return Optional.ofNullable(Known.BY_KEY.get(Names.squash(key)));
    }

    /** The kind's name in settings, meters and actuator paths. */
    public final String key() {
        return key;
    }

    /** Whether this is that built-in kind. */
    public final boolean is(Kind builtIn) {
        return key.equals(builtIn.key());
    }

    /** The settings that guards of this kind have. */
    public final Schema<? extends GuardSettings> schema() {
        return schema;
    }

    /** Creates a guard without registering it. Use {@link Engine#define} instead. */
    public final NamedGuard<?> create(Engine engine, String name, Map<String, SettingValue> stated) {
        return factory.apply(new Definition(engine, this, name, stated));
    }

    @Override
    public final String toString() {
        return key;
    }
}
