package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.settings.StarterSettings;
import dev.resilience.internal.support.TestContexts;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** Finds entries that nothing uses. Most often their names are misspelled. */
final class UnusedEntries {
    private final SettingsTree tree;
    private final Map<SettingsTree.Id, GuardUsage> usages;
    private final Map<SettingsTree.Id, SettingsTree.Entry> unused;

    UnusedEntries(SettingsTree tree, Map<SettingsTree.Id, GuardUsage> usages) {
        this.tree = tree;
        this.usages = usages;
        this.unused = new LinkedHashMap<>(tree.entries());
        unused.entrySet().removeIf(each -> usages.containsKey(each.getKey()) || isStandalone(each.getValue()));
    }

    static boolean isStandalone(SettingsTree.Entry entry) {
        SettingValue standalone = entry.settings().get("standalone");
        return standalone != null
                && Values.parse(boolean.class, standalone.text()).equals(true);
    }

    List<String> descriptions() {
        return unused.values().stream().map(this::describe).toList();
    }

    /**
     * Describes the unused entries that stop start-up. A test may leave out the bean that uses an entry, so there an
     * entry counts as used if any class of the application uses it.
     */
    List<String> mistakes(GuardedMethods methods, ConfigurableListableBeanFactory beans) {
        if (unused.isEmpty() || areTolerated(beans)) {
            return List.of();
        }
        Set<SettingsTree.Id> leftOut = TestContexts.isTest(beans) ? guardsOnClassPath(methods, beans) : Set.of();
        return unused.entrySet().stream()
                .filter(each -> !leftOut.contains(each.getKey()))
                .map(each -> describe(each.getValue()))
                .toList();
    }

    private static Set<SettingsTree.Id> guardsOnClassPath(
            GuardedMethods methods, ConfigurableListableBeanFactory beans) {
        Set<SettingsTree.Id> ids = new HashSet<>();
        for (AnnotationMetadata each : TestContexts.applicationClasses(beans)) {
            String name = each.getClassName();
            try {
                methods.guardsOf(ClassUtils.forName(name, beans.getBeanClassLoader()))
                        .forEach(ids::add);
            } catch (ClassNotFoundException | LinkageError | IllegalStateException e) {
                LogFactory.getLog(UnusedEntries.class).debug("Cannot read the guards of " + name, e);
            }
        }
        return ids;
    }

    private String describe(SettingsTree.Entry entry) {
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

    /** Whether unused entries only cause a warning: on request, or because their users may not be visible. */
    private boolean areTolerated(ConfigurableListableBeanFactory beans) {
        return tree.starter().unused() == StarterSettings.Unused.WARN
                || TestContexts.isPartOfApplication(beans)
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
        return Types.isMock(type)
                || (createdLater
                        && Modifier.isAbstract(type.getModifiers())
                        && !type.getName().startsWith("org.springframework."));
    }
}
