package dev.resilience.internal.http.gateway;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.HttpSettings;
import dev.resilience.internal.http.webflux.ExchangeProblemWriter;
import dev.resilience.internal.httpclient.PeerThrottle;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.web.Canaries;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.DispatcherHandler;

/** The beans for a Spring Cloud Gateway on WebFlux. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(name = "org.springframework.cloud.gateway.filter.GlobalFilter")
public final class GatewayConfiguration {
    @Bean
    ResilienceGatewayFilterFactory resilienceGatewayFilterFactory(
            Engine engine, HttpRuleEngine rules, ObjectProvider<DispatcherHandler> dispatcher) {
        return new ResilienceGatewayFilterFactory(engine, rules, dispatcher::getObject);
    }

    @Bean
    OverlappedRoutesFilter resilienceOverlappedRoutesFilter(ObjectProvider<RouteLocator> routes) {
        return new OverlappedRoutesFilter(SingletonSupplier.of(routes::getObject)::obtain);
    }

    @Bean
    CanaryRoutePredicateFactory resilienceCanaryRoutePredicateFactory(Canaries canaries) {
        return new CanaryRoutePredicateFactory(canaries);
    }

    @Bean
    BackendHeadersFilter resilienceBackendHeadersFilter(HttpSettings http) {
        return new BackendHeadersFilter(http);
    }

    @Bean
    BackendHeadersFilter.CallAttributeFilter resilienceCallAttributeFilter() {
        return new BackendHeadersFilter.CallAttributeFilter();
    }

    @Bean
    BackendThrottleFilter resilienceBackendThrottleFilter(PeerThrottle throttle) {
        return new BackendThrottleFilter(throttle);
    }

    @Bean
    BackendThrottleFilter.BodyWriter resilienceBackendRefusalWriter(ExchangeProblemWriter problems) {
        return new BackendThrottleFilter.BodyWriter(problems);
    }

    @Bean
    GuardCompiler.Client resilienceGatewayRoutes(
            ObjectProvider<GatewayProperties> properties,
            GuardCompiler compiler,
            SettingsTree tree,
            ResilienceGatewayFilterFactory filters,
            Canaries canaries) {
        return new RouteDeclarations(
                properties.getIfAvailable(GatewayProperties::new), compiler, tree, filters, canaries);
    }
}
