package dev.resilience.internal.cloud;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.methods.GuardCompiler;
import feign.Feign;
import feign.Target;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cloud.openfeign.CircuitBreakerNameResolver;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;

/** Declares a breaker for each method of each Feign client, so that settings and changes find it before its first call. */
final class FeignBreakers implements GuardCompiler.Client {
    private final List<Runnable> checks = new ArrayList<>();

    FeignBreakers(
            CloudBreakers breakers,
            ObjectProvider<GuardCompiler> compiler,
            CircuitBreakerNameResolver resolver,
            ConfigurableListableBeanFactory beans,
            Environment environment) {
        boolean grouped =
                environment.getProperty("spring.cloud.openfeign.circuitbreaker.group.enabled", Boolean.class, false);
        for (Class<?> type : clientTypes(beans)) {
            String client = contextOf(type, environment);
            for (Method method : type.getMethods()) {
                String id = Modifier.isStatic(method.getModifiers()) ? null : idOf(resolver, environment, type, method);
                if (id != null) {
                    // By default the id is StockClientgetLong, which does not show where its words begin.
                    String signature = Feign.configKey(type, method);
                    String readable = CloudBreakers.nameOf(signature);
                    String own = CloudBreakers.nameOf(id);
                    checks.add(breakers.declare(
                            id,
                            grouped ? client : null,
                            Names.same(own, readable) ? readable : own,
                            signature,
                            guard -> compiler.getObject().inventory().isOnMethod(guard, type, method)));
                }
            }
        }
    }

    private static FeignClient annotationOf(Class<?> type) {
        return Objects.requireNonNull(AnnotatedElementUtils.getMergedAnnotation(type, FeignClient.class));
    }

    private static String contextOf(Class<?> type, Environment environment) {
        FeignClient stated = annotationOf(type);
        return environment.resolvePlaceholders(stated.contextId().isBlank() ? stated.name() : stated.contextId());
    }

    static Stream<Class<?>> clientTypesOf(Class<?> type) {
        return (type.isInterface() ? Stream.<Class<?>>of(type) : Stream.of(type.getInterfaces()))
                .filter(each -> AnnotatedElementUtils.isAnnotated(each, FeignClient.class));
    }

    /** A client that exists already may report the type of its proxy. */
    private static List<Class<?>> clientTypes(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanDefinitionNames())
                .filter(name -> !beans.getBeanDefinition(name).isAbstract())
                .flatMap(name -> Stream.<Class<?>>ofNullable(beans.getType(name, false)))
                .flatMap(FeignBreakers::clientTypesOf)
                .distinct()
                .toList();
    }

    /** Null if the application's resolver works only within a request. The breaker is then defined at its first call. */
    static @Nullable String idOf(
            CircuitBreakerNameResolver resolver, Environment environment, Class<?> type, Method method) {
        String service = environment.resolvePlaceholders(annotationOf(type).name());
        Target<?> target = new Target.HardCodedTarget<>(type, service, "http://" + service);
        try {
            return resolver.resolveCircuitBreakerName(contextOf(type, environment), target, method);
        } catch (RuntimeException e) {
            LogFactory.getLog(FeignBreakers.class).debug("Cannot name the breaker of " + method + " at start-up", e);
            return null;
        }
    }

    @Override
    public void bind() {
        checks.forEach(Runnable::run);
    }
}
