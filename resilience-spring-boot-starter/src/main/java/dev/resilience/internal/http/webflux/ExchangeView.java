package dev.resilience.internal.http.webflux;

import dev.resilience.internal.http.RateLimitFields;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.Libraries;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerRequest;

/** An exchange as guards see it. */
final class ExchangeView extends RequestState {
    private static final String PATTERN = "org.springframework.web.reactive.HandlerMapping.bestMatchingPattern";

    private static final boolean HAS_NETTY = Libraries.isPresent("reactor.netty.http.server.HttpServerRequest");

    private final ServerWebExchange exchange;

    ExchangeView(ServerWebExchange exchange) {
        this.exchange = exchange;
        exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(this::mark));
        if (HAS_NETTY && hasBody(exchange.getRequest().getHeaders())) {
            Netty.watchUpload(exchange.getRequest());
        }
    }

    private static boolean hasBody(HttpHeaders headers) {
        return headers.getFirst(HttpHeaders.CONTENT_LENGTH) != null
                || headers.getFirst(HttpHeaders.TRANSFER_ENCODING) != null;
    }

    boolean differsFrom(ServerHttpRequest later) {
        ServerHttpRequest request = exchange.getRequest();
        return !request.getMethod().equals(later.getMethod())
                || !request.getPath().equals(later.getPath());
    }

    /**
     * Where the request continues after work on another thread: its event loop or, on a servlet container, a thread
     * that may block.
     */
    Scheduler scheduler() {
        Executor eventLoop = HAS_NETTY ? Netty.eventLoopOf(exchange.getRequest()) : null;
        return eventLoop == null ? Schedulers.boundedElastic() : Schedulers.fromExecutor(eventLoop);
    }

    /** Whether the client is known to be gone. A write then fails with any of several exceptions. */
    boolean isDisconnected() {
        return HAS_NETTY && Netty.isClosed(exchange.getRequest());
    }

    @Override
    protected String forwardedFor() {
        // HttpHeaders.get has another signature in Spring 6.
        return exchange.getRequest().getHeaders().headerSet().stream()
                .filter(header -> header.getKey().equalsIgnoreCase(HeaderNames.FORWARDED_FOR))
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
        // An annotation that refused, or a gateway's back end, may have reported a tighter limit.
        if (fewestLeft() <= RateLimitFields.left(headers.getFirst(RateLimitFields.STATE))) {
            describeQuota(headers::set);
        }
        if (!degraded().isEmpty()) {
            describeDegraded(headers::set);
        }
    }

    private static final class Netty {
        /** With forwarded headers on, Netty's remote address is the one that the client wrote. */
        static @Nullable InetSocketAddress peerOf(ServerHttpRequest request) {
            HttpServerRequest netty = unwrap(request);
            return netty != null && netty.connectionRemoteAddress() instanceof InetSocketAddress peer
                    ? peer
                    : request.getRemoteAddress();
        }

        static @Nullable Executor eventLoopOf(ServerHttpRequest request) {
            return unwrap(request) instanceof Connection connection
                    ? connection.channel().eventLoop()
                    : null;
        }

        static boolean isClosed(ServerHttpRequest request) {
            return unwrap(request) instanceof Connection connection
                    && !connection.channel().isActive();
        }

        /** Reactor Netty removes the handler when the request ends. */
        static void watchUpload(ServerHttpRequest request) {
            if (unwrap(request) instanceof Connection connection) {
                connection.addHandlerLast(new UploadResets());
            }
        }

        private static @Nullable HttpServerRequest unwrap(ServerHttpRequest request) {
            try {
                Object own = ServerHttpRequestDecorator.getNativeRequest(request);
                return own instanceof HttpServerRequest netty ? netty : null;
            } catch (IllegalArgumentException | IllegalStateException mock) {
                return null; // A test's request has no server behind it.
            }
        }
    }
}
