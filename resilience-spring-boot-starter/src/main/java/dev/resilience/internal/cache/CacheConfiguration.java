package dev.resilience.internal.cache;

import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.function.SingletonSupplier;

/** Keeps results that were computed from a fallback or a stale value out of Spring's caches. */
@Configuration(proxyBeanMethods = false)
public final class CacheConfiguration {
    @Bean
    DegradationTracker resilienceDegradationTracker() {
        return new DegradationTracker();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static InterceptorReplacer resilienceCacheInterceptorReplacer(ConfigurableListableBeanFactory beans) {
        return new InterceptorReplacer(beans);
    }

    /**
     * Replaces Spring's cache interceptors. It is among the first post-processors, because creating a later one can
     * create an interceptor.
     */
    static final class InterceptorReplacer implements BeanPostProcessor, PriorityOrdered {
        private static final String JCACHE_INTERCEPTOR =
                "org.springframework.cache.jcache.interceptor.JCacheInterceptor";

        private final ConfigurableListableBeanFactory beans;
        private final Supplier<Computation.Services> services;

        InterceptorReplacer(ConfigurableListableBeanFactory beans) {
            this.beans = beans;
            this.services = SingletonSupplier.of(() -> Computation.Services.of(beans))::obtain;
        }

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean.getClass().getName().equals(JCACHE_INTERCEPTOR)) {
                return DegradationAwareJCacheInterceptor.inPlaceOf(bean, services);
            }
            if (!(bean instanceof CacheInterceptor original)) {
                return bean;
            }
            if (original.getClass() == CacheInterceptor.class) {
                return new DegradationAwareCacheInterceptor(original, beans, services);
            }
            LogFactory.getLog(CacheConfiguration.class)
                    .warn("The bean \"" + name + "\" is a subclass of CacheInterceptor, so the starter cannot keep"
                            + " fallbacks and stale values out of its caches. Customize caching through a"
                            + " CachingConfigurer instead.");
            return bean;
        }

        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE;
        }
    }
}
