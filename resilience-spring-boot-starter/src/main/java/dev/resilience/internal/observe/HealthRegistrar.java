package dev.resilience.internal.observe;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** Exposes {@link GuardHealth} as a {@code HealthIndicator}. Boot 3.5 and 4 keep that type in different packages. */
final class HealthRegistrar implements ImportBeanDefinitionRegistrar {
    private static final ClassLoader LOADER = HealthRegistrar.class.getClassLoader();
    private static final String BOOT_4 = "org.springframework.boot.health.contributor.HealthIndicator";
    private static final String INDICATOR =
            ClassUtils.isPresent(BOOT_4, LOADER) ? BOOT_4 : "org.springframework.boot.actuate.health.HealthIndicator";

    private final Environment environment;

    HealthRegistrar(Environment environment) {
        this.environment = environment;
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
        boolean byDefault = environment.getProperty("management.health.defaults.enabled", Boolean.class, true);
        if (environment.getProperty("management.health.resilience.enabled", Boolean.class, byDefault)
                && ClassUtils.isPresent(INDICATOR, LOADER)) {
            RootBeanDefinition definition = new RootBeanDefinition(HealthRegistrar.class);
            definition.setFactoryMethodName("indicator");
            definition.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
            definition.setTargetType(ClassUtils.resolveClassName(INDICATOR, LOADER));
            registry.registerBeanDefinition("resilienceHealthIndicator", definition);
        }
    }

    /** The result is generic so that the code which AOT processing writes can assign it to the bean's type. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <T> T indicator(GuardHealth health) {
        Class<?>[] types = {ClassUtils.resolveClassName(INDICATOR, LOADER)};
        return (T) Proxy.newProxyInstance(LOADER, types, (proxy, method, arguments) -> {
            if (method.isDefault()) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            if (method.getDeclaringClass() == Object.class) {
                return method.getName().equals("equals") ? proxy == arguments[0] : method.invoke(health, arguments);
            }
            Object up = method.getReturnType().getMethod("up").invoke(null);
            up.getClass().getMethod("withDetails", Map.class).invoke(up, health.details());
            return up.getClass().getMethod("build").invoke(up);
        });
    }
}
