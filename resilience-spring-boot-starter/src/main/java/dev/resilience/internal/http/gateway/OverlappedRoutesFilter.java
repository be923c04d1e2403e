package dev.resilience.internal.http.gateway;

import dev.resilience.internal.http.PathForms;
import dev.resilience.internal.http.gateway.ResilienceGatewayFilterFactory.RouteGuard;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.OrderedGatewayFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Keeps a request from bypassing a route's guards. A predicate does not normalize the path, so {@code /shop//orders}
 * misses the route for {@code /shop/orders}, and may reach the same back end by a later, broader route. Such a request
 * keeps its route, and also gets the guards of the route that it missed.
 *
 * <p>This applies only to earlier routes with the same host and port. Of the spellings in another case, only lower case
 * is tried.
 */
final class OverlappedRoutesFilter implements GlobalFilter, Ordered {
    private final Supplier<RouteLocator> locator;

    OverlappedRoutesFilter(Supplier<RouteLocator> locator) {
        this.locator = locator;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        List<String> forms = otherForms(exchange.getRequest().getPath());
        Route chosen = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
        if (forms.isEmpty() || chosen == null) {
            return chain.filter(exchange);
        }
        List<String> own = guardsOf(chosen).map(RouteGuard::name).toList();
        return locator.get()
                .getRoutes()
                .takeWhile(route -> !route.getId().equals(chosen.getId()))
                .filter(route -> hasSameBackEnd(route, chosen))
                .collectList()
                .filter(routes -> routes.stream()
                        .flatMap(OverlappedRoutesFilter::guardsOf)
                        .anyMatch(guard -> !own.contains(guard.name())))
                .flatMapMany(routes -> Flux.fromIterable(forms).concatMap(path -> routeFor(path, routes, exchange)))
                .concatMapIterable(route -> guardsOf(route).toList())
                .filter(guard -> !own.contains(guard.name()))
                .distinct(RouteGuard::name)
                .collectList()
                .flatMap(guards -> around(guards, chain).filter(exchange));
    }

    private static GatewayFilterChain around(List<RouteGuard> guards, GatewayFilterChain chain) {
        return guards.isEmpty()
                ? chain
                : exchange -> guards.get(0).filter(exchange, around(guards.subList(1, guards.size()), chain));
    }

    private static List<String> otherForms(PathContainer path) {
        return PathForms.of(path).stream()
                .map(PathContainer::value)
                .flatMap(form -> Stream.of(form, form.toLowerCase(Locale.ROOT)))
                .filter(form -> !form.isEmpty() && !form.equals(path.value()))
                .distinct()
                .toList();
    }

    /** The replies of another back end must not count in this back end's breaker. */
    private static boolean hasSameBackEnd(Route one, Route other) {
        return Objects.equals(one.getUri().getRawAuthority(), other.getUri().getRawAuthority());
    }

    private static Stream<RouteGuard> guardsOf(Route route) {
        return route.getFilters().stream()
                .map(OverlappedRoutesFilter::unwrap)
                .filter(RouteGuard.class::isInstance)
                .map(RouteGuard.class::cast);
    }

    private static GatewayFilter unwrap(GatewayFilter filter) {
        return filter instanceof OrderedGatewayFilter ordered ? unwrap(ordered.getDelegate()) : filter;
    }

    /** As in the gateway's own search, a predicate that fails does not match. */
    private static Mono<Route> routeFor(String path, List<Route> routes, ServerWebExchange exchange) {
        ServerWebExchange changed = new ExchangeWithPath(exchange, path);
        return Flux.fromIterable(routes)
                .concatMap(route -> Mono.just(route)
                        .filterWhen(each -> each.getPredicate().apply(changed))
                        .onErrorComplete())
                .next();
    }

    /** The request with another path. Predicates write attributes and may read the body, so it shares neither. */
    private static final class ExchangeWithPath extends ServerWebExchangeDecorator {
        private final Map<String, Object> attributes;
        private final ServerHttpRequest request;

        ExchangeWithPath(ServerWebExchange exchange, String path) {
            super(exchange);
            attributes = new HashMap<>(exchange.getAttributes());
            attributes.remove(ServerWebExchangeUtils.GATEWAY_PREDICATE_PATH_CONTAINER_ATTR);
            request =
                    new ServerHttpRequestDecorator(exchange.getRequest()
                            .mutate()
                            .contextPath("")
                            .path(path)
                            .build()) {
                        @Override
                        public Flux<DataBuffer> getBody() {
                            return Flux.empty();
                        }
                    };
        }

        @Override
        public Map<String, Object> getAttributes() {
            return attributes;
        }

        @Override
        public ServerHttpRequest getRequest() {
            return request;
        }
    }

    /** Before the route's filters, which change the path, and inside the filter that relays the reply's body. */
    @Override
    public int getOrder() {
        return 0;
    }
}
