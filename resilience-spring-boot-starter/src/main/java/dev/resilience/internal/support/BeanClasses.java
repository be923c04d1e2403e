package dev.resilience.internal.support;

import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Lists the classes of an application's beans. */
public final class BeanClasses {

    private BeanClasses() {}

    /** The declared class of each bean, including lazy ones, without CGLIB's subclasses. It creates no bean. */
    public static Stream<Class<?>> in(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanDefinitionNames())
                .filter(name -> !beans.getBeanDefinition(name).isAbstract())
                .<Class<?>>flatMap(name -> Stream.ofNullable(beans.getType(name, false)))
                .map(ClassUtils::getUserClass);
    }
}
