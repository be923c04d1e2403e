package dev.resilience.internal.http.gateway;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.internal.http.HttpSettings;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.http.TenantSource;
import dev.resilience.internal.httpclient.OutgoingHeaders;
import dev.resilience.internal.support.HeaderNames;
import java.net.URI;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Replaces the starter's headers in a client's request with the gateway's own values, because back ends trust the
 * gateway.
 */
final class BackendHeadersFilter implements HttpHeadersFilter, Ordered {
    private static final String SENT = BackendHeadersFilter.class.getName();
    private static final Pattern SENDABLE = Pattern.compile("[!-~]([ -~]{0,254}[!-~])?");

    private final OutgoingHeaders propagation;
    private final @Nullable TenantSource source;

    BackendHeadersFilter(HttpSettings http) {
        propagation = new OutgoingHeaders(http.propagateTo().all());
        source = http.tenant();
    }

    @Override
    public HttpHeaders filter(HttpHeaders input, ServerWebExchange exchange) {
        RequestState state = exchange.getRequiredAttribute(RequestState.ATTRIBUTE);
        String tenant = state.tenant();
        HttpHeaders headers = withoutPeerHeaders(
                input,
                source != null && source.header() && !Objects.equals(tenant, input.getFirst(source.name()))
                        ? source.name()
                        : null);
        URI target = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
        if (target != null && propagation.covers(target)) {
            headers.set(HeaderNames.FORWARDED_FOR, state.client());
            if (exchange.getAttributes().get(Call.class.getName()) instanceof Call call) {
                propagation.write(call, headers);
            }
            if (tenant != null && SENDABLE.matcher(tenant).matches()) {
                headers.set(HeaderNames.TENANT, tenant);
            }
        }
        exchange.getAttributes().put(SENT, headers);
        return headers;
    }

    /**
     * Copies all headers except the starter's and the given one. It does not use HttpHeaders.remove, whose signature
     * differs between Spring 6 and 7.
     */
    static HttpHeaders withoutPeerHeaders(HttpHeaders input, @Nullable String tenantHeader) {
        HttpHeaders headers = new HttpHeaders();
        input.forEach((name, values) -> {
            if (!HeaderNames.isFromPeer(name) && !name.equalsIgnoreCase(tenantHeader)) {
                values.forEach(value -> headers.add(name, value));
            }
        });
        return headers;
    }

    /** After the filter that drops whatever a client names in its Connection header. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /**
     * A headers filter cannot read the subscriber's context, so this filter copies the guarded call to an exchange
     * attribute.
     */
    static final class CallAttributeFilter implements GlobalFilter, Ordered {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            return Mono.deferContextual(context -> {
                Call call = context.getOrDefault(Call.class, null);
                if (call == null) {
                    return chain.filter(exchange);
                }
                exchange.getAttributes().put(Call.class.getName(), call);
                return chain.filter(exchange).then(Mono.fromRunnable(() -> failIfRanOut(call.deadline(), exchange)));
            });
        }

        private static void failIfRanOut(@Nullable DeadlineScope deadline, ServerWebExchange exchange) {
            if (deadline != null
                    && !deadline.isExpired() // Otherwise its timer may already be replying.
                    && exchange.getAttributes().get(SENT) instanceof HttpHeaders sent
                    && OutgoingHeaders.ranOut(
                            deadline, sent, exchange.getResponse().getHeaders())) {
                ResilienceGatewayFilterFactory.discardReply(exchange);
                throw deadline.exceeded(null);
            }
        }

        /** After the route's filters, and before those that send the request. */
        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE - 2;
        }
    }
}
