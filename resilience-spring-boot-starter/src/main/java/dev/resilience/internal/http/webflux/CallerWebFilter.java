package dev.resilience.internal.http.webflux;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.ReactiveDriver;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.http.CallerLookup;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.security.ReactiveSecurityUsers;
import dev.resilience.internal.security.SecurityUsers;
import dev.resilience.internal.support.Libraries;
import dev.resilience.web.CallerResolver;
import java.security.Principal;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** The filter after authentication. It identifies the caller, and applies the rules that depend on the caller. */
final class CallerWebFilter implements WebFilter, Ordered {
    private static final Mono<Optional<Principal>> PRINCIPAL =
            Libraries.HAS_SECURITY ? ReactiveSecurityUsers.principal().singleOptional() : Mono.just(Optional.empty());

    private static final Mono<Optional<CallerResolver.Caller>> NO_CALLER = Mono.just(Optional.empty());

    private final HttpRuleEngine rules;
    private final CallerLookup lookup;
    private final ExchangeProblemWriter problems;

    CallerWebFilter(HttpRuleEngine rules, CallerLookup lookup, ExchangeProblemWriter problems) {
        this.lookup = lookup;
        this.rules = rules;
        this.problems = problems;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ExchangeView view = exchange.getRequiredAttribute(RequestState.ATTRIBUTE);
        ServerHttpRequest request = exchange.getRequest();
        if (view.differsFrom(request)) {
            rules.rewritten(view, request.getMethod().name(), request.getPath().pathWithinApplication());
        }
        return PRINCIPAL.flatMap(authenticated -> resolve(exchange, view, authenticated)
                .flatMap(resolved -> {
                    rules.setCaller(view, authenticated.orElse(null), resolved.orElse(null));
                    return rules.identify(view)
                            ? admit(exchange, view, chain).doOnError(error -> problems.recordProblem(exchange, error))
                            : problems.write(exchange, ProblemResponses.DENIED);
                }));
    }

    /** A resolver that blocked an event loop would stop every connection on it, including those of health probes. */
    private Mono<Optional<CallerResolver.Caller>> resolve(
            ServerWebExchange exchange, ExchangeView view, Optional<Principal> authenticated) {
        if (!rules.asksResolver(view)) {
            return NO_CALLER;
        }
        return Mono.justOrEmpty(authenticated)
                .switchIfEmpty(exchange.getPrincipal()
                        .filter(principal -> !Libraries.HAS_SECURITY || !SecurityUsers.isAnonymous(principal)))
                .singleOptional()
                .flatMap(principal -> Mono.fromFuture(lookup.askAsync(view, principal.orElse(null))))
                .publishOn(view.scheduler());
    }

    private Mono<Void> admit(ServerWebExchange exchange, ExchangeView view, WebFilterChain chain) {
        Supplier<Call> calls = rules.callAfterLogin(view);
        if (calls == null) {
            return chain.filter(exchange);
        }
        AtomicBoolean admitted = new AtomicBoolean();
        Work rest = call -> {
            admitted.set(true);
            return chain.filter(exchange);
        };
        return ReactiveDriver.INSTANCE
                .mono(calls, rest, context -> Mono.justOrEmpty(view.user()))
                .then()
                .onErrorResume(RefusedException.class, refusal -> {
                    if (admitted.get()) {
                        return Mono.error(refusal);
                    }
                    view.deferRefusal(refusal);
                    exchange.getResponse().setRawStatusCode(problems.statusOf(refusal));
                    return Mono.empty();
                });
    }

    /**
     * After the application's filters, because any of them may authenticate or rewrite. At the same order, the
     * application's beans come first.
     */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}
