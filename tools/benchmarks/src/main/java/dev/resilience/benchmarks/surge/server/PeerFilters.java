package dev.resilience.benchmarks.surge.server;

import static dev.resilience.benchmarks.surge.server.SurgeServer.USER_HEADER;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.WebFilter;

/** A peer sits in a filter and refuses with an empty 429, which is the cheapest that a refusal can be. */
@ConditionalOnProperty("peer")
class PeerFilters {
    @Bean
    Gate peer(@Value("${peer}") Guard guard, @Value("${shape}") String shape) {
        return Peer.setUp(guard, shape);
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    Filter peerFilter(Gate gate) {
        return (request, response, chain) -> {
            HttpServletRequest http = (HttpServletRequest) request;
            Optional<Runnable> exit = enter(gate, http.getRequestURI(), http.getHeader(USER_HEADER));
            if (exit.isEmpty()) {
                ((HttpServletResponse) response).setStatus(429);
                return;
            }
            try {
                chain.doFilter(request, response);
            } finally {
                exit.get().run();
            }
        };
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    WebFilter peerWebFilter(Gate gate) {
        return (exchange, chain) -> {
            ServerHttpRequest request = exchange.getRequest();
            Optional<Runnable> exit =
                    enter(gate, request.getPath().value(), request.getHeaders().getFirst(USER_HEADER));
            if (exit.isEmpty()) {
                exchange.getResponse().setStatusCode(HttpStatus.TOO_MANY_REQUESTS);
                return exchange.getResponse().setComplete();
            }
            return chain.filter(exchange).doFinally(signal -> exit.get().run());
        };
    }

    private static Optional<Runnable> enter(Gate gate, String path, @Nullable String user) {
        return path.equals("/ping") ? Gate.ADMITTED : gate.enter(path, user);
    }
}
