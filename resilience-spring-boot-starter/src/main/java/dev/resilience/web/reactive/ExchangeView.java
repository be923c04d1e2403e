package dev.resilience.web.reactive;

import dev.resilience.core.internal.Request;
import dev.resilience.web.Problems;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** An exchange as guards see it. */
final class ExchangeView extends Request {
    private static final String PATTERN = "org.springframework.web.reactive.HandlerMapping.bestMatchingPattern";

    private final ServerWebExchange exchange;
    private volatile @Nullable String user;

    ExchangeView(ServerWebExchange exchange) {
        this.exchange = exchange;
        exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(this::mark));
    }

    void setUser(String name) {
        user = name.isEmpty() ? null : name;
    }

    @Override
    public @Nullable String user() {
        return user;
    }

    @Override
    public @Nullable String ip() {
        InetSocketAddress peer = exchange.getRequest().getRemoteAddress();
        return peer == null
                ? null
                : peer.isUnresolved() ? peer.getHostString() : peer.getAddress().getHostAddress();
    }

    @Override
    public @Nullable String route() {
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
        if (!degraded().isEmpty()) {
            HttpHeaders headers = exchange.getResponse().getHeaders();
            headers.set(Problems.DEGRADED_HEADER, String.join(", ", degraded()));
            headers.setCacheControl("no-store");
        }
    }
}
