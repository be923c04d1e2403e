package dev.resilience.web.reactive;

import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Request;
import dev.resilience.core.reactor.ReactorDriver;
import dev.resilience.web.Problems;
import dev.resilience.web.rules.FrontDoor;
import dev.resilience.web.rules.Visit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.ErrorResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * The filter before authentication. It makes the exchange known to the guards that run in it, applies the rules that need
 * no login, and answers for the guards whose exception nobody handled.
 */
final class RequestWebFilter implements WebFilter, Ordered {
    private final FrontDoor door;
    private final ProblemWriter problems;

    RequestWebFilter(FrontDoor door, ProblemWriter problems) {
        this.door = door;
        this.problems = problems;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ExchangeView view = new ExchangeView(exchange);
        exchange.getAttributes().put(Visit.ATTRIBUTE, view);
        ServerHttpRequest request = exchange.getRequest();
        if (!door.arrive(view, request.getMethod().name(), request.getPath().pathWithinApplication())) {
            return problems.write(exchange, Problems.DENIED).doFinally(signal -> door.leave(view, false));
        }
        Supplier<Call> calls = door.before(view);
        Mono<Void> rest = calls == null
                ? chain.filter(exchange)
                : view.timed()
                        ? Exchanges.untilReplyBegins(calls, exchange, call -> chain.filter(exchange))
                        : ReactorDriver.mono(calls, call -> chain.filter(exchange), Mono.empty())
                                .then();
        AtomicBoolean failed = new AtomicBoolean();
        return rest.then(Mono.defer(() -> {
                    Throwable refusal = view.turnedAway();
                    return refusal == null ? Mono.<Void>empty() : problems.answer(exchange, refusal);
                }))
                .onErrorResume(error -> problems.answer(exchange, error))
                // A 404 or a 400 leaves WebFlux's filters as an error, but is no failure.
                .doOnError(error -> failed.set(!(error instanceof ErrorResponse reply
                        && reply.getStatusCode().is4xxClientError())))
                .doFinally(signal -> door.leave(view, failed.get()))
                .contextWrite(context -> context.put(Request.class, view));
    }

    /** Before Spring Security's filters. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 10;
    }
}
