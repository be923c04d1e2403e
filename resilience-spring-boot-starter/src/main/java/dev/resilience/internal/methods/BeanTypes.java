package dev.resilience.internal.methods;

import dev.resilience.internal.support.BeanClasses;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Makes the classes of the application's beans known to {@link GuardedMethods} during start-up. */
record BeanTypes(ConfigurableListableBeanFactory beans, GuardedMethods methods) {
    /** Reads the declared types of all beans, including lazy ones, and creates none. */
    void scan() {
        // The advisor has already seen each bean that exists, and its type may now be that of its proxy.
        BeanClasses.in(beans)
                .filter(type -> !Modifier.isAbstract(type.getModifiers()) && !Proxy.isProxyClass(type))
                .forEach(methods::of);
    }

    /**
     * Spring asks a factory bean for its repository, mapper or client only when something needs it. Until then its
     * guards would be unchecked, and their entries unused.
     */
    void createGuardedProducts() {
        for (String name : beans.getBeanDefinitionNames()) {
            if (beans.containsSingleton(name)
                    && !beans.getMergedBeanDefinition(name).isLazyInit()
                    && beans.getSingleton(name) instanceof FactoryBean<?> factory
                    && factory.isSingleton()) {
                Class<?> type = beans.getType(name, false);
                if (type != null
                        && type.isInterface()
                        && methods.guardsOf(type).findAny().isPresent()) {
                    beans.getBean(name);
                }
            }
        }
    }
}
