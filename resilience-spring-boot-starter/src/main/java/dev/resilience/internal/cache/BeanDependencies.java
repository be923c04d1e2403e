package dev.resilience.internal.cache;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Uses Spring's record of injected dependencies to decide whether one bean can call another. */
final class BeanDependencies {
    private final ConfigurableListableBeanFactory beans;

    /** It has at most one entry for each class with a guarded or cached method. */
    private final Map<Class<?>, Set<String>> names = new ConcurrentHashMap<>();

    BeanDependencies(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Whether a bean of the first class depends on a bean of one of the other classes, directly or transitively. */
    boolean dependsOnAny(Class<?> dependent, List<Class<?>> used) {
        if (used.isEmpty()) {
            return false;
        }
        Set<String> wanted = used.stream()
                .filter(type -> type != dependent)
                .flatMap(type -> namesOf(type).stream())
                .collect(Collectors.toSet());
        Deque<String> pending = new ArrayDeque<>(namesOf(dependent));
        Set<String> seen = new HashSet<>(pending);
        while (!wanted.isEmpty() && !pending.isEmpty()) {
            for (String dependency : dependenciesOf(pending.remove())) {
                if (wanted.contains(dependency)) {
                    return true;
                }
                if (seen.add(dependency)) {
                    pending.add(dependency);
                }
            }
        }
        return false;
    }

    private List<String> dependenciesOf(String name) {
        String scoped = ScopedProxyUtils.getTargetBeanName(name);
        return beans.containsBeanDefinition(scoped) ? List.of(scoped) : List.of(beans.getDependenciesForBean(name));
    }

    private Set<String> namesOf(Class<?> type) {
        Set<String> known = names.get(type);
        if (known == null) {
            // The search takes the bean factory's locks, so it must not run inside computeIfAbsent.
            known = Stream.of(beans.getBeanDefinitionNames())
                    .filter(name -> !beans.getBeanDefinition(name).isAbstract() && mayBeA(type, name))
                    .collect(Collectors.toUnmodifiableSet());
            names.put(type, known);
        }
        return known;
    }

    private boolean mayBeA(Class<?> type, String name) {
        Object original =
                beans.getMergedBeanDefinition(name).getAttribute(AutoProxyUtils.ORIGINAL_TARGET_CLASS_ATTRIBUTE);
        Class<?> declared = original instanceof Class<?> behindProxy ? behindProxy : beans.getType(name, false);
        return declared != null
                && declared != Object.class
                && (ClassUtils.getUserClass(declared).isAssignableFrom(type)
                        || (type.isInterface() && type.isAssignableFrom(declared)));
    }
}
