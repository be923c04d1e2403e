package dev.resilience.web.reactive;

import dev.resilience.web.Problems;
import dev.resilience.web.RateLimitFields;
import dev.resilience.web.rules.Visit;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** An exchange as guards see it. */
final class ExchangeView extends Visit {
    private static final String PATTERN = "org.springframework.web.reactive.HandlerMapping.bestMatchingPattern";

    private static final boolean HAS_NETTY =
            ClassUtils.isPresent("reactor.netty.http.server.HttpServerRequest", ExchangeView.class.getClassLoader());

    private final ServerWebExchange exchange;

    ExchangeView(ServerWebExchange exchange) {
        this.exchange = exchange;
        exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(this::mark));
    }

    boolean differsFrom(ServerHttpRequest later) {
        ServerHttpRequest request = exchange.getRequest();
        return !request.getMethod().equals(later.getMethod())
                || !request.getPath().equals(later.getPath());
    }

    @Override
    protected String forwardedFor() {
        // HttpHeaders.get has another signature in Spring 6.
        return exchange.getRequest().getHeaders().headerSet().stream()
                .filter(header -> header.getKey().equalsIgnoreCase("X-Forwarded-For"))
                .findFirst()
                .map(header -> String.join(",", header.getValue()))
                .orElse("");
    }

    @Override
    protected @Nullable String cookie(String name) {
        HttpCookie cookie = exchange.getRequest().getCookies().getFirst(name);
        return cookie == null ? null : cookie.getValue();
    }

    @Override
    protected HttpRequest httpRequest() {
        return exchange.getRequest();
    }

    @Override
    protected int status() {
        HttpStatusCode status = exchange.getResponse().getStatusCode();
        return status == null ? 200 : status.value();
    }

    @Override
    protected @Nullable String peer() {
        InetSocketAddress peer = HAS_NETTY
                ? Netty.peerOf(exchange.getRequest())
                : exchange.getRequest().getRemoteAddress();
        return peer == null
                ? null
                : peer.isUnresolved() ? peer.getHostString() : peer.getAddress().getHostAddress();
    }

    @Override
    protected @Nullable String handlerPattern() {
        return Objects.toString(exchange.getAttribute(PATTERN), null);
    }

    @Override
    public @Nullable String header(String name) {
        return exchange.getRequest().getHeaders().getFirst(name);
    }

    /** The headers are set once, just before they are sent. */
    @Override
    protected void announce(Set<String> features) {}

    private void mark() {
        HttpHeaders headers = exchange.getResponse().getHeaders();
        // An annotation that refused, or a gateway's back end, may have told of a tighter limit.
        if (fewestLeft() <= RateLimitFields.left(headers.getFirst(RateLimitFields.STATE))) {
            describeQuota(headers::set);
        }
        if (!degraded().isEmpty()) {
            headers.set(Problems.DEGRADED_HEADER, degradedHeader());
            headers.setCacheControl("no-store");
        }
    }

    private static final class Netty {
        /** With forwarded headers on, Netty's remote address is the one that the client wrote. */
        static @Nullable InetSocketAddress peerOf(ServerHttpRequest request) {
            try {
                Object own = ServerHttpRequestDecorator.getNativeRequest(request);
                if (own instanceof reactor.netty.http.server.HttpServerRequest netty
                        && netty.connectionRemoteAddress() instanceof InetSocketAddress peer) {
                    return peer;
                }
            } catch (IllegalArgumentException | IllegalStateException mock) {
                // A test's request has no server behind it.
            }
            return request.getRemoteAddress();
        }
    }
}
