package dev.resilience.internal.methods;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Checks that each guarded bean has a proxy, and puts the guards at the right position in its advice chain. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class MethodsConfiguration {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ProxyCheck resilienceProxyCheck() {
        return new ProxyCheck();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AdvisorOrder resilienceAdvisorOrder() {
        return new AdvisorOrder();
    }
}
