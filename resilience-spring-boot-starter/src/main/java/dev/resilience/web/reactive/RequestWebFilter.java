package dev.resilience.web.reactive;

import dev.resilience.core.internal.Request;
import dev.resilience.web.Problems;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Makes the exchange known to the guards that run in it, and answers for those whose exception nobody handled. */
final class RequestWebFilter implements WebFilter, Ordered {
    private final Problems problems;

    RequestWebFilter(Problems problems) {
        this.problems = problems;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        Request view = new ExchangeView(exchange);
        return chain.filter(exchange)
                .onErrorResume(error -> answer(exchange.getResponse(), error))
                .contextWrite(context -> context.put(Request.class, view));
    }

    private Mono<Void> answer(ServerHttpResponse response, Throwable error) {
        Problems.Problem problem = problems.of(error);
        if (problem == null || response.isCommitted()) {
            return Mono.error(error);
        }
        byte[] body = problem.body();
        response.setRawStatusCode(problem.status());
        problem.headers().forEach(response.getHeaders()::set);
        response.getHeaders().setContentLength(body.length);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
    }

    /** Before Spring Security's filters. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 10;
    }
}
