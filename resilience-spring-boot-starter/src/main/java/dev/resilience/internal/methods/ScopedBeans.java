package dev.resilience.internal.methods;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** The beans of a scope such as request. They are listed once for a {@link Compilation}, and not for each method. */
final class ScopedBeans {
    private final ConfigurableListableBeanFactory beans;
    private @Nullable List<String> scoped;

    ScopedBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Whether all objects of this class are instances of one scoped bean. They share their stale values. */
    boolean isOneBean(Class<?> type) {
        if (scoped == null) {
            scoped = names().filter(this::isScoped).toList();
        }
        return scoped.stream().anyMatch(name -> mayBe(name, type))
                && names().filter(name -> mayBe(name, type)).count() == 1;
    }

    private Stream<String> names() {
        return Stream.of(beans.getBeanDefinitionNames())
                .filter(name -> !beans.getBeanDefinition(name).isAbstract()
                        && !beans.containsBean(ScopedProxyUtils.getTargetBeanName(name)));
    }

    private boolean isScoped(String name) {
        BeanDefinition definition = beans.getMergedBeanDefinition(name);
        return !definition.isSingleton() && !definition.isPrototype();
    }

    private boolean mayBe(String name, Class<?> type) {
        Class<?> declared = beans.getType(name, false);
        return declared != null
                && declared != Object.class
                && ClassUtils.getUserClass(declared).isAssignableFrom(type);
    }
}
