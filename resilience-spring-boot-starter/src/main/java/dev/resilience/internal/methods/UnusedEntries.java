package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.settings.StarterSettings;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/** Finds entries that nothing uses. Most often their names are misspelled. */
final class UnusedEntries {
    private UnusedEntries() {}

    static boolean isStandalone(SettingsTree.Entry entry) {
        SettingValue standalone = entry.settings().get("standalone");
        return standalone != null
                && Values.parse(boolean.class, standalone.text()).equals(true);
    }

    static List<String> in(SettingsTree tree, Map<SettingsTree.Id, GuardUsage> usages) {
        return tree.entries().entrySet().stream()
                .filter(each -> !usages.containsKey(each.getKey()) && !isStandalone(each.getValue()))
                .map(each -> describe(each.getValue(), usages))
                .toList();
    }

    private static String describe(SettingsTree.Entry entry, Map<SettingsTree.Id, GuardUsage> usages) {
        List<String> used = usages.values().stream()
                .filter(usage -> usage.kind.equals(entry.kind()))
                .map(usage -> usage.name)
                .toList();
        return "resilience." + entry.key() + " (" + entry.origin() + "): "
                + (entry.settings().containsKey("pointcut")
                        ? "its pointcut matches no method of any bean."
                        : "nothing uses this name.")
                + Names.suggest(entry.name(), used)
                + " If only code uses it, add standalone: true. If a profile leaves its bean out, set resilience.unused: warn.";
    }

    /**
     * Whether unused entries only cause a warning: on request, or because their users may not be visible. That is so in
     * a test slice, which is recognized by its disabled auto-configuration.
     */
    static boolean areTolerated(SettingsTree tree, ConfigurableListableBeanFactory beans) {
        return tree.starter().unused() == StarterSettings.Unused.WARN
                || !beans.getBean(Environment.class)
                        .getProperty("spring.boot.enableautoconfiguration", Boolean.class, true)
                || Stream.of(beans.getBeanDefinitionNames()).anyMatch(name -> hidesItsClass(name, beans));
    }

    /** A test has put a mock in the bean's place, or the bean is created later and declares only an interface. */
    private static boolean hidesItsClass(String name, ConfigurableListableBeanFactory beans) {
        BeanDefinition definition = beans.getMergedBeanDefinition(name);
        Class<?> type = definition.isAbstract() ? null : beans.getType(name, false);
        if (type == null) {
            return false;
        }
        boolean createdLater = (definition.isLazyInit() || !definition.isSingleton()) && !beans.containsSingleton(name);
        // Spring's own types are excluded, because Boot defines such beans itself, such as the builders of HTTP
        // clients.
        return type.getName().contains("$MockitoMock$")
                || (createdLater
                        && Modifier.isAbstract(type.getModifiers())
                        && !type.getName().startsWith("org.springframework."));
    }
}
