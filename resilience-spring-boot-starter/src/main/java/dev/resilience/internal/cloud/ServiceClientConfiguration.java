package dev.resilience.internal.cloud;

import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cloud.client.circuitbreaker.httpservice.CircuitBreakerRestClientHttpServiceGroupConfigurer;
import org.springframework.cloud.client.circuitbreaker.httpservice.CircuitBreakerWebClientHttpServiceGroupConfigurer;
import org.springframework.cloud.client.circuitbreaker.httpservice.HttpServiceFallback;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Gives a breaker only to the HTTP service groups that ask for one. Spring Cloud would give one to every group as soon
 * as a factory exists, so the starter's factories are defined after its check.
 */
final class ServiceClientConfiguration {
    private static final String FALLBACK =
            "org.springframework.cloud.client.circuitbreaker.httpservice.HttpServiceFallback";
    private static final String GROUP = "org.springframework.web.service.registry.HttpServiceGroup";

    private ServiceClientConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {FALLBACK, GROUP})
    static final class BlockingGroups {
        /** Spring Cloud's switch decides if it is set. Otherwise a group asks by having a fallback. */
        static boolean wantsBreaker(String group, String property, ApplicationContext context) {
            Boolean enabled = context.getEnvironment()
                    .getProperty("spring.cloud.circuitbreaker." + property + ".enabled", Boolean.class);
            return enabled != null
                    ? enabled
                    : Stream.of(context.getBeanDefinitionNames())
                            .flatMap(name -> Stream.ofNullable(context.getType(name, false)))
                            .flatMap(type ->
                                    AnnotatedElementUtils.findMergedRepeatableAnnotations(
                                            type, HttpServiceFallback.class)
                                            .stream())
                            .anyMatch(each ->
                                    each.group().isEmpty() || each.group().equals(group));
        }

        @Bean
        @ConditionalOnBean(BlockingBreakerFactory.class)
        @ConditionalOnMissingBean
        CircuitBreakerRestClientHttpServiceGroupConfigurer resilienceRestClientGroupBreakers(
                BlockingBreakerFactory factory, ApplicationContext context) {
            return new CircuitBreakerRestClientHttpServiceGroupConfigurer(factory) {
                @Override
                public void configureGroups(Groups<RestClient.Builder> groups) {
                    super.configureGroups(groups.filter(group -> wantsBreaker(group.name(), "http-services", context)));
                }
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {FALLBACK, GROUP, "org.springframework.web.reactive.function.client.WebClient"})
    static final class ReactiveGroups {
        @Bean
        @ConditionalOnBean({BlockingBreakerFactory.class, ReactiveBreakerFactory.class})
        @ConditionalOnMissingBean
        CircuitBreakerWebClientHttpServiceGroupConfigurer resilienceWebClientGroupBreakers(
                ReactiveBreakerFactory reactive, BlockingBreakerFactory blocking, ApplicationContext context) {
            return new CircuitBreakerWebClientHttpServiceGroupConfigurer(reactive, blocking) {
                @Override
                public void configureGroups(Groups<WebClient.Builder> groups) {
                    super.configureGroups(groups.filter(
                            group -> BlockingGroups.wantsBreaker(group.name(), "reactive-http-services", context)));
                }
            };
        }
    }
}
