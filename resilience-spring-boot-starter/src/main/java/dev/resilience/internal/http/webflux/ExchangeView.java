package dev.resilience.internal.http.webflux;

import dev.resilience.internal.http.Origin;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.http.server.Origins;
import io.micrometer.observation.Observation;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.observation.ServerRequestObservationContext;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerRequest;

/** An exchange as guards see it. */
final class ExchangeView extends RequestState {
    private static final String PATTERN = "org.springframework.web.reactive.HandlerMapping.bestMatchingPattern";

    private final ServerWebExchange exchange;

    ExchangeView(ServerWebExchange exchange) {
        this.exchange = exchange;
        exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(this::writeHeaders));
        if (Origins.HAS_NETTY && hasBody(exchange.getRequest().getHeaders())) {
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
        Executor eventLoop = Origins.HAS_NETTY ? Netty.eventLoopOf(exchange.getRequest()) : null;
        return eventLoop == null ? Schedulers.boundedElastic() : Schedulers.fromExecutor(eventLoop);
    }

    /** Whether the client is known to be gone. A write then fails with any of several exceptions. */
    boolean isDisconnected() {
        return Origins.HAS_NETTY && Netty.isClosed(exchange.getRequest());
    }

    @Override
    public Observation.@Nullable Context observation() {
        return ServerRequestObservationContext.findCurrent(exchange.getAttributes())
                .orElse(null);
    }

    @Override
    protected Origin origin(String header) {
        ServerHttpRequest request = exchange.getRequest();
        Origin origin = Origins.of(nativeRequestOf(request), header);
        return origin != null
                ? origin
                : new Origin(
                        Origins.textOf(request.getRemoteAddress()),
                        String.join(",", request.getHeaders().getValuesAsList(header)),
                        null);
    }

    private static @Nullable Object nativeRequestOf(ServerHttpRequest request) {
        try {
            return ServerHttpRequestDecorator.getNativeRequest(request);
        } catch (IllegalArgumentException | IllegalStateException mock) {
            return null; // A test's request has no server behind it.
        }
    }

    /** A gateway's routes match the context path too, and X-Forwarded-Prefix lets a client choose that. */
    @Override
    protected PathContainer routedPath() {
        return exchange.getRequest().getPath();
    }

    /** The context of the port that the request came to. A management port has its own. */
    @Nullable
    ApplicationContext context() {
        return exchange.getApplicationContext();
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
    protected @Nullable String handlerPattern() {
        return Objects.toString(exchange.getAttribute(PATTERN), null);
    }

    @Override
    public @Nullable String header(String name) {
        return exchange.getRequest().getHeaders().getFirst(name);
    }

    /** There is nothing to do, because the headers are set once, just before they are sent. */
    @Override
    protected void announce(Set<String> features) {}

    private void writeHeaders() {
        HttpHeaders headers = exchange.getResponse().getHeaders();
        writeReplyHeaders(headers::getFirst, headers::set);
    }

    private static final class Netty {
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
            return nativeRequestOf(request) instanceof HttpServerRequest netty ? netty : null;
        }
    }
}
