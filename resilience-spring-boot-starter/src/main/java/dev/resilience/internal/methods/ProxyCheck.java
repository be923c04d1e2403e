package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.SettingsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * Finds guarded beans whose calls would bypass their guards, because Spring created no proxy, or one that lacks the
 * method.
 *
 * <p>It is a registry post-processor only so that it exists before any bean of the application. It records which beans
 * Spring creates, because a mock that a test registers instead of a bean has no proxy either, and that is not a
 * mistake.
 */
final class ProxyCheck implements BeanDefinitionRegistryPostProcessor, BeanPostProcessor {
    /** Spring never proxies these, or creates them before it can. */
    private static final List<Class<?>> INFRASTRUCTURE = List.of(
            BeanPostProcessor.class,
            BeanFactoryPostProcessor.class,
            AopInfrastructureBean.class,
            Advisor.class,
            Advice.class,
            Pointcut.class);

    /** The beans created during start-up. A factory bean's name is here only once it has made its object. */
    private final Set<String> created = ConcurrentHashMap.newKeySet();

    private @Nullable ConfigurableListableBeanFactory beans;
    private volatile @Nullable GuardedMethods methods;

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {}

    /** The recorder comes before all other post-processors. The check itself comes after the one that makes proxies. */
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory factory) {
        beans = factory;
        factory.addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (methods == null && !(bean instanceof FactoryBean<?>)) {
                    created.add(name);
                }
                return bean;
            }
        });
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (methods != null && Objects.requireNonNull(beans).containsBeanDefinition(name)) {
            List<String> mistakes = check(name, bean);
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
        }
        return bean;
    }

    /** The mistakes in the singletons that exist. From now on, each bean is checked as it is created. */
    List<String> checkSingletons(GuardedMethods guarded) {
        ConfigurableListableBeanFactory factory = Objects.requireNonNull(beans);
        methods = guarded;
        List<String> mistakes = new ArrayList<>();
        for (String name : factory.getSingletonNames()) {
            Object bean = factory.getSingleton(name);
            if (bean instanceof FactoryBean<?> factoryBean) {
                bean = created.contains(name) && factoryBean.isSingleton() ? factory.getBean(name) : null;
            }
            if (bean != null && (created.contains(name) || !factory.containsBeanDefinition(name))) {
                mistakes.addAll(check(name, bean));
            }
        }
        created.clear();
        return mistakes;
    }

    private List<String> check(String name, Object bean) {
        List<Object> layers = new ArrayList<>();
        for (Object layer = bean; layer != null; layer = AopProxyUtils.getSingletonTarget(layer)) {
            if (layer instanceof Advised proxy && GuardInterceptor.advises(proxy)) {
                return AopUtils.isJdkDynamicProxy(proxy) ? missingFrom(proxy) : List.of();
            }
            if (layer instanceof Advised proxy && !proxy.getTargetSource().isStatic()) {
                return List.of(); // A scoped proxy: its targets are beans, and are checked as such.
            }
            layers.add(0, layer);
        }
        if (wasProxied(name)) {
            return List.of(); // Another post-processor has wrapped our proxy in something of its own.
        }
        return layers.stream()
                .flatMap(layer -> guardedIn(layer.getClass())
                        .filter(method -> !isInfrastructure(method.type)
                                || method.declarations.stream().anyMatch(each -> each.source() != null)))
                .limit(1)
                .map(method -> method + ": the bean \"" + name + "\" has no proxy, so none of its guards would act. "
                        + howToFix(name, method.type))
                .toList();
    }

    private boolean wasProxied(String name) {
        ConfigurableListableBeanFactory factory = Objects.requireNonNull(beans);
        return factory.containsBeanDefinition(name)
                && factory.getMergedBeanDefinition(name).hasAttribute(AutoProxyUtils.ORIGINAL_TARGET_CLASS_ATTRIBUTE);
    }

    private Stream<GuardedMethod> guardedIn(@Nullable Class<?> type) {
        return type == null ? Stream.empty() : Objects.requireNonNull(methods).of(type).values().stream();
    }

    /**
     * Only a method's own annotation is checked. A guard on a class or pointcut is meant for whichever methods are
     * exposed.
     */
    private List<String> missingFrom(Advised proxy) {
        return guardedIn(proxy.getTargetClass())
                .filter(GuardedMethod::hasOwnGuardAnnotation)
                .filter(method -> Stream.of(proxy.getProxiedInterfaces())
                        .flatMap(type -> Stream.of(type.getMethods()))
                        .noneMatch(exposed ->
                                BeanMethods.mostSpecific(exposed, method.type).equals(method.method)))
                .map(method -> method + ": the bean has a JDK proxy, and none of its interfaces declares this method,"
                        + " so no call to it can pass a guard. Declare it in an interface, or set"
                        + " spring.aop.proxy-target-class=true.")
                .toList();
    }

    private static boolean isInfrastructure(Class<?> type) {
        return INFRASTRUCTURE.stream().anyMatch(each -> each.isAssignableFrom(type))
                || AnnotationUtils.findAnnotation(type, Aspect.class) != null;
    }

    private String howToFix(String name, Class<?> type) {
        ConfigurableListableBeanFactory factory = Objects.requireNonNull(beans);
        if (isInfrastructure(type)) {
            return "Spring does not proxy post-processors and aspects. Move the method to an ordinary bean.";
        }
        if (!factory.containsBeanDefinition(name)) {
            return "It was registered as an existing instance. Declare it with @Bean or @Component.";
        }
        String dependents = Stream.of(factory.getDependentBeans(name))
                .limit(1)
                .map(dependent -> " (first by \"" + dependent + "\")")
                .collect(Collectors.joining());
        return "Most often a post-processor needs it" + dependents + " before Spring can make proxies. Inject it there"
                + " with @Lazy or an ObjectProvider, and make a @Bean method that returns a post-processor static."
                + " If your own code wraps it in a proxy, make the wrapped object a bean.";
    }
}
