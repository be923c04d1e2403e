package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.origin.PropertySourceOrigin;
import org.springframework.core.env.CompositePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Lists the properties under {@code resilience}, with their keys as they were typed. Boot's {@code Binder} stops at the
 * first mistake, and its relaxed names drop all but ASCII letters and digits, which would merge api-下单 with api-查询.
 */
final class PropertyReader {
    private static final String ROOT = "resilience";

    /** An element in brackets is taken literally, including its dots. */
    private static final Pattern ELEMENT = Pattern.compile("\\[([^\\]]*)]|[^.\\[]+");

    private static final Pattern END_OF_ROOT = Pattern.compile("[.\\[:=]");
    private static final Pattern NOT_ALPHANUMERIC = Pattern.compile("[^A-Za-z0-9]");
    private static final Pattern INDEXED = Pattern.compile(".*\\[\\d+]");

    private final ConfigurableEnvironment environment;
    private final Function<Property, String> identity;
    private final Consumer<String> mistakes;
    private final YamlScalars scalars = new YamlScalars();

    /** Properties with the same {@code identity} are spellings of the same setting. */
    PropertyReader(
            ConfigurableEnvironment environment, Function<Property, String> identity, Consumer<String> mistakes) {
        this.environment = environment;
        this.identity = identity;
        this.mistakes = mistakes;
    }

    /** The effective properties. The items of a list are joined by commas, and all come from one source. */
    List<Property> read() {
        Map<String, Property> all = new LinkedHashMap<>();
        for (ConfigurationPropertySource adapted :
                ConfigurationPropertySources.from(environment.getPropertySources())) {
            if (adapted instanceof IterableConfigurationPropertySource names) {
                sources(adapted.getUnderlyingSource()).forEach(source -> {
                    Map<String, Property> own = source instanceof SystemEnvironmentPropertySource
                            ? merged(variables(source, variablePrefix(names)))
                            : merged(properties(source));
                    // The list of tenants is replaced as a whole. Otherwise a tenant would inherit settings from an
                    // unrelated tenant at the same index in another source.
                    if (all.values().stream().anyMatch(Property::inTenants)) {
                        own.values().removeIf(Property::inTenants);
                    }
                    own.forEach(all::putIfAbsent);
                });
            }
        }
        return all.values().stream().flatMap(this::resolved).toList();
    }

    /** A config server's files arrive as one composite source, in which earlier files override later ones. */
    private static Stream<EnumerablePropertySource<?>> sources(@Nullable Object source) {
        if (source instanceof CompositePropertySource composite) {
            return composite.getPropertySources().stream().flatMap(PropertyReader::sources);
        }
        return source instanceof EnumerablePropertySource<?> listed ? Stream.of(listed) : Stream.empty();
    }

    private List<Property> properties(EnumerablePropertySource<?> source) {
        List<Property> found = new ArrayList<>();
        boolean underRoot = false;
        for (String name : source.getPropertyNames()) {
            // YAML reads a line that is indented with non-ASCII spaces as a top-level key. That key is listed right
            // after its intended parent.
            underRoot = isOurs(name)
                    || isOurs(TypingMistakes.asUtf8(name))
                    || (underRoot && TypingMistakes.hasWrongIndent(name));
            if (!underRoot && !name.equals(TypingMistakes.WHOLE_DOCUMENT)) {
                continue;
            }
            SettingValue value = value(source, name);
            List<String> path = elements(name, rest -> true);
            int last = path.size() - 1;
            if (name.endsWith("]") && last > 0 && path.get(last).startsWith("[")) {
                scalars.keyAsTyped(source, name).ifPresent(typed -> path.set(last, typed));
            }
            try {
                TypingMistakes.checkKey(name, value);
                if (path.size() > 1) {
                    Property property = property(
                            path, name.endsWith("]") && INDEXED.matcher(name).matches(), value, false);
                    found.add(
                            property.isTenantId()
                                    ? scalars.asTyped(source, name)
                                            .map(property::with)
                                            .orElse(property)
                                    : property);
                } else {
                    TypingMistakes.checkTopLevel(name, value.text());
                }
            } catch (IllegalArgumentException e) {
                mistakes.accept(Text.excerpt(name) + " (" + value.origin() + "): " + e.getMessage());
            }
        }
        return found;
    }

    /** As in Boot, only the letters and digits count, so a byte order mark does not hide the first line. */
    private static boolean isOurs(String name) {
        String first = END_OF_ROOT.split(Text.fold(name), 2)[0];
        return first.length() >= ROOT.length()
                && NOT_ALPHANUMERIC.matcher(first).replaceAll("").equalsIgnoreCase(ROOT);
    }

    /** What follows a map with exact names is one element, in brackets, if {@code isExact} accepts it. */
    private static List<String> elements(String name, Predicate<String> isExact) {
        List<String> elements = new ArrayList<>();
        for (Matcher element = ELEMENT.matcher(name); element.find(); ) {
            elements.addAll(
                    element.group(1) != null
                            ? List.of(element.group(1))
                            : List.of(
                                    Text.fold(element.group()).replace(" ", "").split("\\.")));
            elements.removeIf(String::isEmpty);
            String rest = name.substring(element.end() + (name.startsWith(".", element.end()) ? 1 : 0));
            if (!rest.isEmpty() && !elements.isEmpty() && isExact.test(rest) && PropertyKeys.endsInExactMap(elements)) {
                elements.add(rest.startsWith("[") && rest.endsWith("]") ? rest : "[" + rest + "]");
                break;
            }
        }
        return elements;
    }

    private List<Property> variables(EnumerablePropertySource<?> source, String prefix) {
        List<Property> found = new ArrayList<>();
        for (String name : source.getPropertyNames()) {
            // In a container, a variable's name can also have dots, like a property's.
            String dotted =
                    name.contains(".") ? name : name.toLowerCase(Locale.ROOT).replace('_', '.');
            // A name of capitals and underscores loses case and dashes, so only digits can be exact text.
            Predicate<String> isExact = rest -> name.contains(".") || rest.matches("\\d+");
            List<String> path =
                    dotted.startsWith(prefix) ? elements(dotted.substring(prefix.length()), isExact) : List.of();
            if (path.size() > 1 && isOurs(path.get(0))) {
                found.add(property(path, path.get(path.size() - 1).matches("\\d+"), value(source, name), true));
            }
        }
        return found;
    }

    /**
     * The prefix from {@code SpringApplication.setEnvironmentPrefix}, with dots. Boot 3.5 and 4 have no common method
     * that returns it, so it is derived from a variable that Boot has mapped to {@code resilience}.
     */
    private static String variablePrefix(IterableConfigurationPropertySource variables) {
        return variables.stream()
                .filter(ConfigurationPropertyName.of(ROOT)::isAncestorOf)
                .map(variables::getConfigurationProperty)
                .filter(Objects::nonNull)
                .map(ConfigurationProperty::getOrigin)
                .flatMap(origin -> origin instanceof PropertySourceOrigin variable
                        ? Stream.of(variable.getPropertyName().toLowerCase(Locale.ROOT))
                        : Stream.empty())
                .map(name -> name.replace('_', '.').replaceFirst("(?<![^.])" + ROOT + "[.\\[].*", ""))
                .findFirst()
                .orElse("");
    }

    private static SettingValue value(EnumerablePropertySource<?> source, String name) {
        return SettingValue.of(
                Objects.requireNonNullElse(source.getProperty(name), ""),
                PropertySourceOrigin.get(source, name).toString());
    }

    private static Property property(List<String> path, boolean indexed, SettingValue value, boolean fromVariable) {
        boolean item = indexed && !path.get(path.size() - 1).startsWith("[");
        int end = Math.max(2, path.size() - (item ? 1 : 0));
        return new Property(List.copyOf(path.subList(1, end)), value, item, fromVariable);
    }

    /** Two spellings of one setting in the same source have no order of precedence, so their values must agree. */
    private Map<String, Property> merged(Collection<Property> properties) {
        Map<String, Property> merged = new LinkedHashMap<>();
        for (Property property : properties) {
            merged.merge(identity.apply(property), property, (first, next) -> {
                if (first.item() && next.item()) {
                    return first.with(first.value().text() + "," + next.value().text());
                }
                if (first.value().text().isBlank() || next.value().text().isBlank()) {
                    return first.value().text().isBlank() ? next : first;
                }
                if (!first.value().text().equals(next.value().text())) {
                    mistakes.accept(first.where() + " and " + next.where() + " are the same setting, because case,"
                            + " dashes and underscores are ignored. Remove one, or change a name.");
                }
                return first;
            });
        }
        return merged;
    }

    private Stream<Property> resolved(Property typed) {
        try {
            Property property = typed.with(environment.resolveRequiredPlaceholders(
                    Quotes.strip(typed.value().text())));
            TypingMistakes.checkValue(typed.value(), property.value().text());
            return Stream.of(property);
        } catch (IllegalArgumentException e) {
            mistakes.accept(typed.mistake(e));
            return Stream.empty();
        }
    }
}
