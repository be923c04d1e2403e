package dev.resilience.web.reactive;

import dev.resilience.core.RefusedException;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Work;
import dev.resilience.core.reactor.ReactorDriver;
import dev.resilience.host.SpringHost;
import dev.resilience.security.ReactiveUsers;
import dev.resilience.web.Problems;
import dev.resilience.web.rules.FrontDoor;
import dev.resilience.web.rules.Visit;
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

/** The filter after authentication. It learns who is calling, and applies the rules that needed to know. */
final class CallerWebFilter implements WebFilter, Ordered {
    private static final Mono<Optional<Principal>> PRINCIPAL =
            SpringHost.HAS_SECURITY ? ReactiveUsers.principal().singleOptional() : Mono.just(Optional.empty());

    private final FrontDoor door;
    private final ProblemWriter problems;

    CallerWebFilter(FrontDoor door, ProblemWriter problems) {
        this.door = door;
        this.problems = problems;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ExchangeView view = exchange.getRequiredAttribute(Visit.ATTRIBUTE);
        ServerHttpRequest request = exchange.getRequest();
        if (view.differsFrom(request)) {
            door.rewritten(view, request.getMethod().name(), request.getPath().pathWithinApplication());
        }
        return PRINCIPAL.flatMap(principal -> {
            if (!door.identify(view, principal.orElse(null))) {
                return problems.write(exchange, Problems.DENIED);
            }
            Supplier<Call> calls = door.after(view);
            if (calls == null) {
                return chain.filter(exchange);
            }
            AtomicBoolean admitted = new AtomicBoolean();
            Work rest = call -> {
                admitted.set(true);
                return chain.filter(exchange);
            };
            return ReactorDriver.mono(calls, rest, Mono.justOrEmpty(view.user()))
                    .then()
                    .onErrorResume(RefusedException.class, refusal -> {
                        if (admitted.get()) {
                            return Mono.error(refusal);
                        }
                        view.turnAway(refusal);
                        exchange.getResponse().setRawStatusCode(problems.statusOf(refusal));
                        return Mono.empty();
                    });
        });
    }

    /** After the application's filters, since any may authenticate or rewrite. In a tie, its beans come before ours. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}
