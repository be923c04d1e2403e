package dev.resilience.internal.console;

import dev.resilience.internal.fleet.FleetView;
import java.security.Principal;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.context.ApplicationContext;
import org.springframework.lang.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The console on WebFlux. */
@WebEndpoint(id = Console.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Only Spring's own @Nullable marks an optional parameter on Boot 3.5 and 4 alike.
public class ReactiveConsole extends Console {
    private static final String TOKEN = "org.springframework.security.web.server.csrf.CsrfToken";

    public ReactiveConsole(Timeline timeline, FleetView fleet, ApplicationContext context) {
        super(timeline, fleet, context);
    }

    /**
     * Spring Security puts the exchange in Reactor's context. Asking for a CSRF token creates one, so only the request
     * for {@code setup} asks.
     */
    @ReadOperation
    public Mono<WebEndpointResponse<Object>> read(
            @Selector String name, @Nullable Integer seconds, @Nullable Principal who) {
        if (name.equals(FLEET)) {
            return Mono.fromSupplier(() -> resource(name, seconds, who, null)).subscribeOn(Schedulers.boundedElastic());
        }
        return Mono.deferContextual(
                        context -> Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ServerWebExchange.class)))
                .filter(exchange -> name.equals("setup"))
                .flatMap(exchange -> exchange.getAttributeOrDefault(TOKEN, Mono.empty()))
                .map(token -> resource(name, seconds, who, token))
                .switchIfEmpty(Mono.fromSupplier(() -> resource(name, seconds, who, null)));
    }
}
