package dev.resilience.internal.http.gateway;

import dev.resilience.web.Canaries;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.springframework.cloud.gateway.filter.factory.AbstractGatewayFilterFactory.NameConfig;
import org.springframework.cloud.gateway.handler.predicate.AbstractRoutePredicateFactory;
import org.springframework.web.server.ServerWebExchange;

/** The predicate {@code Canary=<name>}, which holds for the requests in that canary. */
public final class CanaryRoutePredicateFactory extends AbstractRoutePredicateFactory<NameConfig> {
    private final Canaries canaries;

    CanaryRoutePredicateFactory(Canaries canaries) {
        super(NameConfig.class);
        this.canaries = canaries;
    }

    @Override
    public List<String> shortcutFieldOrder() {
        return List.of("name");
    }

    @Override
    public Predicate<ServerWebExchange> apply(NameConfig config) {
        String name = Objects.requireNonNullElse(config.getName(), "");
        canaries.includes(name); // An unknown name fails the route now, and not each request.
        return exchange -> canaries.includes(name, exchange.getAttributes());
    }
}
