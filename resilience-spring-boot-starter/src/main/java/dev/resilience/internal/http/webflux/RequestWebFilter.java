package dev.resilience.internal.http.webflux;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.ReactiveDriver;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.RequestState;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * The filter before authentication. It makes the exchange available to the guards that run in it, applies the rules
 * that need no login, and writes the reply for refusals and timeouts that the application does not handle.
 */
final class RequestWebFilter implements WebFilter, Ordered {
    private final HttpRuleEngine rules;
    private final ExchangeProblemWriter problems;

    RequestWebFilter(HttpRuleEngine rules, ExchangeProblemWriter problems) {
        this.rules = rules;
        this.problems = problems;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ExchangeView view = new ExchangeView(exchange);
        exchange.getAttributes().put(RequestState.ATTRIBUTE, view);
        ServerHttpRequest request = exchange.getRequest();
        ProblemResponses.Problem problem =
                rules.arrive(view, request.getMethod().name(), request.getPath().pathWithinApplication());
        if (problem != null) {
            return problems.write(exchange, problem).doFinally(signal -> leave(view, true));
        }
        Supplier<Call> calls = rules.callBeforeLogin(view);
        Mono<?> rest = calls == null ? chain.filter(exchange) : runUnderPlan(calls, view, exchange, chain);
        // A disconnect cancels the exchange, and a write to the closed connection can still fail afterwards.
        AtomicBoolean counted = new AtomicBoolean();
        return rest.then(Mono.defer(() -> {
                    Throwable refusal = view.deferredRefusal();
                    return refusal == null ? Mono.<Void>empty() : problems.answer(exchange, refusal);
                }))
                .onErrorResume(ended -> Mono.defer(() -> problems.answer(exchange, ended))
                        .doOnError(error -> {
                            if (!counted.getAndSet(true)) {
                                countError(exchange.getResponse(), view, error);
                            }
                        }))
                .doFinally(signal -> leave(view, !counted.getAndSet(true)))
                .contextWrite(context -> context.put(Request.class, view));
    }

    /**
     * Under a deadline, the exchange is treated as a stream whose first element is the start of the reply. So a timeout
     * does not cut a long download short, and a slow client does not count as a slow handler.
     */
    private static Mono<?> runUnderPlan(
            Supplier<Call> calls, ExchangeView view, ServerWebExchange exchange, WebFilterChain chain) {
        if (!view.timed()) {
            return ReactiveDriver.INSTANCE.mono(calls, call -> chain.filter(exchange), ReactiveDriver.NO_USER);
        }
        Work work = call -> Flux.create(sink -> {
            exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(() -> sink.next(true)));
            sink.onCancel(chain.filter(exchange)
                    .subscribe(null, sink::error, sink::complete, Context.of(sink.contextView())));
        });
        return ReactiveDriver.INSTANCE.flux(calls, work, ReactiveDriver.NO_USER).then();
    }

    private void leave(ExchangeView view, boolean uncounted) {
        rules.leave(view);
        if (uncounted) {
            rules.outcomes().count(view, null, false);
        }
    }

    /** A 404 or a business error leaves WebFlux's filters as an exception, and gets its status only afterwards. */
    private void countError(ServerHttpResponse response, ExchangeView view, Throwable error) {
        if (view.isDisconnected()) {
            rules.outcomes().count(view, null, false);
        } else if (response.isCommitted() || rules.outcomes().isCancel(error)) {
            rules.outcomes().count(view, error, true);
        } else {
            response.beforeCommit(() -> Mono.fromRunnable(() -> rules.outcomes().count(view, error, false)));
        }
    }

    @Override
    public int getOrder() {
        return HttpRuleEngine.FIRST_FILTER_ORDER;
    }
}
