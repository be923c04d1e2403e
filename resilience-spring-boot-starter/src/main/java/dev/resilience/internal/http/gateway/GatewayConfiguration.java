package dev.resilience.internal.http.gateway;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.HttpSettings;
import dev.resilience.internal.http.webflux.ExchangeProblemWriter;
import dev.resilience.internal.httpclient.PeerThrottle;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.web.Canaries;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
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
    BackendHeadersFilter.CallKeeper resilienceCallKeeper() {
        return new BackendHeadersFilter.CallKeeper();
    }

    @Bean
    BackendThrottleFilter resilienceBackendThrottleFilter(PeerThrottle throttle) {
        return new BackendThrottleFilter(throttle);
    }

    @Bean
    BackendThrottleFilter.BodyWriter resilienceBackendRefusalWriter(ExchangeProblemWriter problems) {
        return new BackendThrottleFilter.BodyWriter(problems);
    }

    /** Declares the names that the routes in the settings use, and checks them with all other settings. */
    @Bean
    GuardCompiler.Client resilienceGatewayRoutes(
            ObjectProvider<GatewayProperties> properties,
            GuardCompiler compiler,
            SettingsTree tree,
            ResilienceGatewayFilterFactory filters,
            Canaries canaries) {
        GatewayProperties gateway = properties.getIfAvailable(GatewayProperties::new);
        List<Runnable> checks = new ArrayList<>();
        BiConsumer<String, Runnable> check = (where, step) -> checks.add(() -> {
            try {
                step.run();
            } catch (IllegalArgumentException e) {
                tree.report(List.of(where + ": " + e.getMessage()));
            }
        });
        BiConsumer<String, List<org.springframework.cloud.gateway.filter.FilterDefinition>> declare =
                (where, all) -> all.stream()
                        .filter(filter -> "Resilience".equals(filter.getName()))
                        .forEach(filter -> {
                            var config = new ResilienceGatewayFilterFactory.Config();
                            config.setName(argument(filter.getArgs(), "name", 0));
                            config.setFallback(argument(filter.getArgs(), "fallback", 1));
                            GuardKind.all().stream()
                                    .forEach(kind -> compiler.use(kind, config.getName(), where, Map.of()));
                            check.accept(where, () -> filters.apply(config));
                        });
        declare.accept("gateway default-filters", gateway.getDefaultFilters());
        gateway.getRoutes().forEach(route -> {
            String where = "gateway route " + route.getId();
            declare.accept(where, route.getFilters());
            route.getPredicates().stream()
                    .filter(predicate -> "Canary".equals(predicate.getName()))
                    .forEach(predicate ->
                            check.accept(where, () -> canaries.includes(argument(predicate.getArgs(), "name", 0))));
        });
        return () -> checks.forEach(Runnable::run);
    }

    /** An argument has a name in the long form, and a number in the short one. */
    private static String argument(Map<String, String> arguments, String name, int position) {
        return arguments.getOrDefault(
                name,
                arguments.getOrDefault(org.springframework.cloud.gateway.support.NameUtils.generateName(position), ""));
    }
}
