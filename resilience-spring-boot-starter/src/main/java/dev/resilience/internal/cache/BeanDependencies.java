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

/** Tells from Spring's record of injections whether one bean can call another. */
final class BeanDependencies {
    private final ConfigurableListableBeanFactory beans;

    /** It has at most one entry for each class with a guarded or cached method. */
    private final Map<Class<?>, Set<String>> names = new ConcurrentHashMap<>();

    BeanDependencies(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Whether a bean of the first class was given a bean of one of the others, directly or through further beans. */
    boolean includeAny(Class<?> user, List<Class<?>> used) {
        if (used.isEmpty()) {
            return false;
        }
        Set<String> wanted = used.stream()
                .filter(type -> type != user)
                .flatMap(type -> namesOf(type).stream())
                .collect(Collectors.toSet());
        Deque<String> open = new ArrayDeque<>(namesOf(user));
        Set<String> seen = new HashSet<>(open);
        while (!wanted.isEmpty() && !open.isEmpty()) {
            for (String dependency : dependenciesOf(open.remove())) {
                if (wanted.contains(dependency)) {
                    return true;
                }
                if (seen.add(dependency)) {
                    open.add(dependency);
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
            // The search takes the bean factory's locks, so it stays outside the map's.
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
