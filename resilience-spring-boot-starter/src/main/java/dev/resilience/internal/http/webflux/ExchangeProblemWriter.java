package dev.resilience.internal.http.webflux;

import dev.resilience.core.RefusedException;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.security.SecurityCors;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.reactive.CorsConfigurationSource;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Writes problem replies to an exchange. */
final class ExchangeProblemWriter {
    private final ProblemResponses problems;
    private final HttpRuleEngine rules;
    private final Supplier<List<WebFilter>> cors;

    ExchangeProblemWriter(ProblemResponses problems, HttpRuleEngine rules, ApplicationContext context) {
        this.problems = problems;
        this.rules = rules;
        cors = SingletonSupplier.of(() -> corsOf(context))::obtain;
    }

    /** Everything that would have added CORS headers further in. A handler mapping does so as it finds the handler. */
    private static List<WebFilter> corsOf(ApplicationContext context) {
        List<WebFilter> all = new ArrayList<>(
                context.getBeanProvider(CorsWebFilter.class).stream().toList());
        if (SecurityCors.PRESENT) {
            all.add(SecurityCors.Reactive.filter(context));
        }
        context.getBeanProvider(CorsConfigurationSource.class).forEach(source -> all.add(new CorsWebFilter(source)));
        List<HandlerMapping> mappings =
                context.getBeanProvider(HandlerMapping.class).orderedStream().toList();
        all.add((exchange, chain) -> Flux.fromIterable(mappings)
                .concatMap(mapping -> mapping.getHandler(exchange))
                .next()
                .then());
        return all;
    }

    int statusOf(RefusedException refusal) {
        return problems.statusOf(refusal.reason());
    }

    /**
     * Writes the reply for a refusal or a timeout. Passes the error on if it is neither, or if the response is
     * committed.
     */
    Mono<Void> answer(ServerWebExchange exchange, Throwable error) {
        ProblemResponses.Problem problem = problems.of(error);
        return problem == null || exchange.getResponse().isCommitted() ? Mono.error(error) : write(exchange, problem);
    }

    Mono<Void> write(ServerWebExchange exchange, ProblemResponses.Problem problem) {
        if (problem.refusal()) {
            rules.refused(exchange.getRequiredAttribute(RequestState.ATTRIBUTE));
        }
        if (exchange.getRequest().getHeaders().getOrigin() == null) {
            return send(exchange.getResponse(), problem);
        }
        ServerHttpResponse response = exchange.getResponse();
        HttpHeaders headers = response.getHeaders();
        return Flux.fromIterable(cors.get())
                .concatMap(filter -> headers.getAccessControlAllowOrigin() != null
                        ? Mono.empty()
                        : Mono.defer(() -> filter.filter(exchange, passed -> Mono.empty()))
                                .onErrorComplete())
                .then(Mono.defer(() -> {
                    if (response.isCommitted()) {
                        return Mono.empty();
                    }
                    if (headers.getAccessControlAllowOrigin() != null) {
                        // A browser hides a refused preflight from the page. So it succeeds, and the real request gets
                        // the refusal.
                        if (CorsUtils.isPreFlightRequest(exchange.getRequest())) {
                            response.setRawStatusCode(200);
                            return response.setComplete();
                        }
                        headers.add(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, ProblemResponses.EXPOSED);
                    }
                    return send(response, problem);
                }));
    }

    private static Mono<Void> send(ServerHttpResponse response, ProblemResponses.Problem problem) {
        byte[] body = problem.body();
        response.setRawStatusCode(problem.status());
        problem.headers().forEach(response.getHeaders()::set);
        response.getHeaders().setContentLength(body.length);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
    }
}
