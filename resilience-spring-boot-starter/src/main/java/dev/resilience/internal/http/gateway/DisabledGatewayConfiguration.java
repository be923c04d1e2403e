package dev.resilience.internal.http.gateway;

import dev.resilience.web.Canaries;
import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.AbstractGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** With {@code resilience.enabled=false}, routes that name the starter's filter or predicate still load. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(name = "org.springframework.cloud.gateway.filter.GlobalFilter")
public final class DisabledGatewayConfiguration {
    @Bean
    Unguarded resilienceGatewayFilterFactory() {
        return new Unguarded();
    }

    @Bean
    CanaryRoutePredicateFactory resilienceCanaryRoutePredicateFactory(Canaries canaries) {
        return new CanaryRoutePredicateFactory(canaries);
    }

    /** The back ends still trust this gateway, so the starter's headers are still removed from clients' requests. */
    @Bean
    HttpHeadersFilter resilienceBackendHeadersFilter() {
        return (headers, exchange) -> BackendHeadersFilter.withoutPeerHeaders(headers, null);
    }

    static final class Unguarded extends AbstractGatewayFilterFactory<ResilienceGatewayFilterFactory.Config> {
        Unguarded() {
            super(ResilienceGatewayFilterFactory.Config.class);
        }

        @Override
        public String name() {
            return "Resilience";
        }

        @Override
        public List<String> shortcutFieldOrder() {
            return ResilienceGatewayFilterFactory.ARGUMENTS;
        }

        @Override
        public GatewayFilter apply(ResilienceGatewayFilterFactory.Config config) {
            return (exchange, chain) -> chain.filter(exchange);
        }
    }
}
