package dev.resilience.internal.cloud;

import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.support.Libraries;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.factory.FallbackHeadersGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.cloud.openfeign.CircuitBreakerNameResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.web.reactive.DispatcherHandler;

/** The parts of {@link CloudBreakerAutoConfiguration}, which imports them in order. */
final class BreakerConfigurations {
    private BreakerConfigurations() {}

    @Configuration(proxyBeanMethods = false)
    static final class Blocking {
        @Bean
        @ConditionalOnMissingBean(CircuitBreakerFactory.class)
        BlockingBreakerFactory resilienceCircuitBreakerFactory(CloudBreakers breakers, Environment environment) {
            warnOfResilience4jSettings(environment);
            return new BlockingBreakerFactory(breakers);
        }

        private static void warnOfResilience4jSettings(Environment environment) {
            List<String> left = Stream.of(
                            "resilience4j",
                            "spring.cloud.circuitbreaker.resilience4j",
                            "spring.cloud.circuitbreaker.bulkhead")
                    .filter(prefix -> Binder.get(environment)
                            .bind(prefix, Bindable.mapOf(String.class, Object.class))
                            .isBound())
                    .toList();
            if (!left.isEmpty() && !Libraries.isPresent("io.github.resilience4j.core.Registry")) {
                LogFactory.getLog(BreakerConfigurations.class)
                        .warn("The settings under " + String.join(" and ", left) + " have no effect. Move them to"
                                + " resilience.circuit-breakers and resilience.timeouts. A call has no time limit unless"
                                + " a timeout has its breaker's name.");
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "reactor.core.publisher.Mono")
    static final class Reactive {
        @Bean
        @ConditionalOnMissingBean(ReactiveCircuitBreakerFactory.class)
        ReactiveBreakerFactory resilienceReactiveCircuitBreakerFactory(CloudBreakers breakers) {
            return new ReactiveBreakerFactory(breakers, true);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.cloud.openfeign.CircuitBreakerNameResolver")
    @ConditionalOnProperty(name = "spring.cloud.openfeign.circuitbreaker.enabled", havingValue = "true")
    static final class FeignClients {
        @Bean
        @ConditionalOnBean({BlockingBreakerFactory.class, GuardCompiler.class})
        GuardCompiler.Client resilienceFeignBreakers(
                CloudBreakers breakers,
                ObjectProvider<GuardCompiler> compiler,
                ObjectProvider<CircuitBreakerNameResolver> resolvers,
                ConfigurableListableBeanFactory beans,
                Environment environment) {
            CircuitBreakerNameResolver resolver = resolvers.getIfUnique();
            return resolver == null ? () -> {} : new FeignBreakers(breakers, compiler, resolver, beans, environment);
        }

        @Bean
        @ConditionalOnBean(BlockingBreakerFactory.class)
        FeignFallbacks resilienceFeignFallbacks(
                ObjectProvider<CircuitBreakerNameResolver> resolvers, Environment environment) {
            return new FeignFallbacks(resolvers, environment);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(name = "org.springframework.cloud.gateway.filter.GlobalFilter")
    static final class Routes {
        @Bean
        @ConditionalOnBean(ReactiveBreakerFactory.class)
        @ConditionalOnMissingBean(SpringCloudCircuitBreakerFilterFactory.class)
        RouteBreakerFilterFactory resilienceRouteBreakerFilterFactory(
                CloudBreakers breakers, ObjectProvider<DispatcherHandler> dispatcher) {
            return new RouteBreakerFilterFactory(breakers, dispatcher, true);
        }

        @Bean
        @ConditionalOnBean(ReactiveBreakerFactory.class)
        @ConditionalOnMissingBean
        FallbackHeadersGatewayFilterFactory resilienceFallbackHeadersFilterFactory() {
            return new FallbackHeadersGatewayFilterFactory();
        }

        @Bean
        @ConditionalOnBean({ReactiveBreakerFactory.class, GuardCompiler.class})
        GuardCompiler.Client resilienceRouteBreakers(
                ObjectProvider<GatewayProperties> gateway, CloudBreakers breakers, SettingsTree tree) {
            return RouteBreakerFilterFactory.declare(gateway.getIfAvailable(GatewayProperties::new), breakers, tree);
        }
    }
}
