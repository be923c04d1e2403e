package dev.resilience.internal.redis;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Removes Boot's Redis health check if the application uses Redis only for sharing. In a Redis outage that check
 * reports DOWN, and a load balancer would drop every instance at once, although all of them work.
 */
final class BootHealthCheck {
    private static final String ENABLED = "management.health.redis.enabled";

    /**
     * Spring Cloud Gateway creates its limiter even if it is unused, and that limiter admits all calls when Redis is
     * down.
     */
    private static final Set<String> NEED_NO_REDIS = Set.of("redisHealthContributor", "redisRateLimiter");

    private BootHealthCheck() {}

    static void dropIfOnlyWeUseRedis(ApplicationContext context) {
        Environment environment = context.getEnvironment();
        if (isAskedFor(environment)
                // A bean that is not created yet has no known dependencies.
                || environment.getProperty("spring.main.lazy-initialization", Boolean.class, false)
                || !(context.getAutowireCapableBeanFactory() instanceof ConfigurableListableBeanFactory beans)
                || Stream.of(beans.getBeanNamesForType(RedisConnectionFactory.class))
                        .anyMatch(factory -> isUsed(factory, beans, new HashSet<>()))) {
            return;
        }
        boolean dropped = false;
        // The registries' types moved in Boot 4. The names of their beans and methods did not.
        for (String name : List.of("healthContributorRegistry", "reactiveHealthContributorRegistry")) {
            if (beans.containsBean(name)) {
                dropped |= unregisterRedis(beans.getBean(name));
            }
        }
        if (dropped) {
            LogFactory.getLog(BootHealthCheck.class)
                    .info("No bean uses Redis except for sharing, so health stays UP without it. To keep Spring Boot's"
                            + " own check of Redis, set " + ENABLED + "=true.");
        }
    }

    /** Returns whether the registry had a check of Redis. The method is public, but its class may not be. */
    private static boolean unregisterRedis(Object registry) {
        Method unregister = ClassUtils.getMethodIfAvailable(registry.getClass(), "unregisterContributor", String.class);
        if (unregister == null) {
            throw new IllegalStateException(
                    "This version of " + registry.getClass().getName() + " has no method"
                            + " unregisterContributor, so a Redis outage would make the health of every instance DOWN. Set "
                            + ENABLED + " to false, or to true if you want that.");
        }
        ReflectionUtils.makeAccessible(unregister);
        return ReflectionUtils.invokeMethod(unregister, registry, "redis") != null;
    }

    private static boolean isAskedFor(Environment environment) {
        Map<String, String> groups = Binder.get(environment)
                .bind("management.endpoint.health.group", Bindable.mapOf(String.class, String.class))
                .orElseGet(Map::of);
        return environment.containsProperty(ENABLED)
                || groups.entrySet().stream()
                        .anyMatch(entry -> entry.getKey().contains("include")
                                && entry.getValue().contains("redis"));
    }

    /**
     * Follows dependencies through the templates and adapters that Spring creates whenever the Redis library is
     * present.
     */
    private static boolean isUsed(String bean, ConfigurableListableBeanFactory beans, Set<String> seen) {
        return Stream.of(beans.getDependentBeans(bean))
                .filter(name -> seen.add(name) && !NEED_NO_REDIS.contains(name))
                .anyMatch(name -> !isSpringInfrastructure(name, beans) || isUsed(name, beans, seen));
    }

    private static boolean isSpringInfrastructure(String name, ConfigurableListableBeanFactory beans) {
        Object bean = Objects.requireNonNullElse(beans.getSingleton(name), "");
        return name.toLowerCase(Locale.ROOT).contains("redis")
                && bean.getClass().getName().startsWith("org.springframework.")
                && !(bean instanceof RedisMessageListenerContainer container && container.isListening());
    }
}
