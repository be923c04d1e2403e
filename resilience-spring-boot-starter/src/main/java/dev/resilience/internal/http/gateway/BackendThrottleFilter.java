package dev.resilience.internal.http.gateway;

import dev.resilience.core.spi.Call;
import dev.resilience.internal.http.webflux.ExchangeProblemWriter;
import dev.resilience.internal.httpclient.PeerThrottle;
import dev.resilience.internal.httpclient.ShedReply;
import java.net.URI;
import java.util.HashSet;
import java.util.Set;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Forwards a request only if the {@link PeerThrottle} lets it through. A refusal takes the same two steps as a back
 * end's reply: first the status and headers, which the route's filters may still replace, and then the body.
 */
final class BackendThrottleFilter implements GlobalFilter, Ordered {
    private static final String REFUSAL = BackendThrottleFilter.class.getName();

    private final PeerThrottle throttle;

    BackendThrottleFilter(PeerThrottle throttle) {
        this.throttle = throttle;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        return Mono.deferContextual(context -> {
            exchange.getAttributes().remove(REFUSAL); // The gateway's Retry filter runs this filter again.
            Call call = context.getOrDefault(Call.class, null);
            URI target = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
            if (call == null || target == null) {
                return chain.filter(exchange);
            }
            HttpMethod method = exchange.getRequest().getMethod();
            PeerThrottle.Attempt attempt = throttle.begin(call, method, target);
            if (attempt == null) {
                return chain.filter(exchange);
            }
            ShedReply refusal = attempt.refusal();
            if (refusal != null) {
                refuse(exchange, refusal);
                return Mono.empty();
            }
            return chain.filter(exchange).doOnSuccess(done -> {
                ServerHttpResponse reply = exchange.getResponse();
                HttpStatusCode status = reply.getStatusCode();
                if (status != null) {
                    throttle.noteReply(attempt, method, target, status.value(), reply.getHeaders());
                }
            });
        });
    }

    private static void refuse(ServerWebExchange exchange, ShedReply refusal) {
        Set<String> names = new HashSet<>();
        exchange.getResponse().setStatusCode(HttpStatusCode.valueOf(refusal.status()));
        refusal.writeHeaders((name, value) -> {
            exchange.getResponse().getHeaders().set(name, value);
            names.add(name);
        });
        // The gateway removes these headers before a retry or a fallback.
        exchange.getAttributes().put(ServerWebExchangeUtils.CLIENT_RESPONSE_HEADER_NAMES, names);
        exchange.getAttributes().put(REFUSAL, refusal);
    }

    /** After the route's filters and the load balancer, and before the filters that send the request. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 2;
    }

    /** Writes the body of a refusal that nothing has replaced, where the gateway would write a back end's. */
    static final class BodyWriter implements GlobalFilter, Ordered {
        private final ExchangeProblemWriter problems;

        BodyWriter(ExchangeProblemWriter problems) {
            this.problems = problems;
        }

        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            return chain.filter(exchange).then(Mono.defer(() -> {
                ServerHttpResponse response = exchange.getResponse();
                HttpStatusCode status = response.getStatusCode();
                return exchange.getAttributes().remove(REFUSAL) instanceof ShedReply refusal
                                && !response.isCommitted()
                                && status != null
                                && status.value() == refusal.status()
                        ? problems.write(exchange, refusal.problem())
                        : Mono.empty();
            }));
        }

        @Override
        public int getOrder() {
            return NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER;
        }
    }
}
