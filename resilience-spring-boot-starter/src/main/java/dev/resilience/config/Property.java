package dev.resilience.config;

import dev.resilience.core.settings.Names;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * One property under {@code resilience}. Boot's {@code Binder} stops at the first mistake, so properties are listed
 * from its sources and bound by the core, which reports them all.
 *
 * @param path the elements after {@code resilience}
 * @param fromVariable whether it is an environment variable, in which a dash may have become a separator
 */
record Property(List<String> path, Stated value, boolean fromVariable) {
    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("resilience");

    /** The properties in force. The items of a list are joined by commas, and all come from one source. */
    static Collection<Property> read(ConfigurableEnvironment environment, Consumer<String> mistakes) {
        Map<String, Property> all = new LinkedHashMap<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.from(environment.getPropertySources())) {
            if (source instanceof IterableConfigurationPropertySource names) {
                Map<String, Property> own = new LinkedHashMap<>();
                names.stream().filter(ROOT::isAncestorOf).forEach(name -> {
                    Property property = of(name, source);
                    own.merge(
                            property.identity(),
                            property,
                            name.isNumericIndex(name.getNumberOfElements() - 1)
                                    ? Property::plus
                                    : (first, second) -> second);
                });
                // A list of entries is replaced as a whole, or an item would inherit from a stranger at its index.
                Set<String> lists = all.values().stream().map(Property::list).collect(Collectors.toSet());
                own.values().removeIf(property -> !property.list().isEmpty() && lists.contains(property.list()));
                own.forEach(all::putIfAbsent);
            }
        }
        return all.values().stream()
                .flatMap(property -> property.resolved(environment, mistakes))
                .toList();
    }

    private static Property of(ConfigurationPropertyName name, ConfigurationPropertySource source) {
        int end = name.getNumberOfElements() - (name.isNumericIndex(name.getNumberOfElements() - 1) ? 1 : 0);
        ConfigurationProperty found = source.getConfigurationProperty(name);
        return new Property(
                IntStream.range(1, Math.max(2, end))
                        .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                        .toList(),
                found == null
                        ? new Stated("", "no value")
                        : Stated.of(found.getValue(), String.valueOf(found.getOrigin())),
                source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource);
    }

    private String list() {
        return path.size() > 2 && Names.same(path.get(0), "tenants") ? "tenants" : "";
    }

    private String identity() {
        return Names.squash(String.join("", path));
    }

    private Property plus(Property item) {
        return new Property(path, new Stated(value.text() + "," + item.value.text(), value.origin()), fromVariable);
    }

    private Stream<Property> resolved(Environment environment, Consumer<String> mistakes) {
        try {
            return Stream.of(new Property(
                    path,
                    new Stated(environment.resolveRequiredPlaceholders(unquoted(value.text())), value.origin()),
                    fromVariable));
        } catch (IllegalArgumentException e) {
            mistakes.accept(Schema.mistake(key(0), value, e));
            return Stream.empty();
        }
    }

    /** A .properties file or an env file keeps the quotes that YAML would take off. */
    private static String unquoted(String text) {
        return text.replaceFirst("^\\s*\"([^\"]*)\"\\s*$", "$1");
    }

    /** The elements from this one on, joined by dots. */
    String key(int from) {
        return key(from, path.size());
    }

    String key(int from, int to) {
        return String.join(".", path.subList(from, to));
    }
}
