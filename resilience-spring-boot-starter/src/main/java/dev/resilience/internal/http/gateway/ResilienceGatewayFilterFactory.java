package dev.resilience.internal.http.gateway;

import dev.resilience.core.Kind;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.ReactiveDriver;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.RequestSite;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.httpclient.ShedReply;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.factory.AbstractGatewayFilterFactory;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.UriComponentsBuilder;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/**
 * The route filter {@code Resilience=<name>, forward:/<fallback>}, which applies every guard of that name.
 *
 * <p>The fallback gets the request's method and query. With no fallback, the client gets the back end's own reply, the
 * gateway's error if the back end cannot be reached, 504 for a timeout, or the status of a refusal. The breaker does
 * not count the end of a trusted caller's deadline, and a filter's exception with a 4xx status is not a failure.
 */
public final class ResilienceGatewayFilterFactory
        extends AbstractGatewayFilterFactory<ResilienceGatewayFilterFactory.Config> {
    static final List<String> ARGUMENTS = List.of("name", "fallback");

    private static final String FORWARD = "forward:";

    /** The filter's arguments, as the gateway binds them. */
    public static final class Config {
        private String name = "";
        private String fallback = "";

        public String getName() {
            return name;
        }

        public void setName(String name) {
            this.name = name;
        }

        public String getFallback() {
            return fallback;
        }

        public void setFallback(String fallback) {
            this.fallback = fallback;
        }
    }

    private final Engine engine;
    private final HttpRuleEngine rules;
    private final Supplier<DispatcherHandler> dispatcher;

    ResilienceGatewayFilterFactory(Engine engine, HttpRuleEngine rules, Supplier<DispatcherHandler> dispatcher) {
        super(Config.class);
        this.engine = engine;
        this.rules = rules;
        this.dispatcher = dispatcher;
    }

    @Override
    public List<String> shortcutFieldOrder() {
        return ARGUMENTS;
    }

    @Override
    public GatewayFilter apply(Config config) {
        Plan plan = plan(config.name, config.fallback);
        rules.expectRouteGuards();
        return new RouteGuard(Names.squash(config.name), plan);
    }

    /** The filter of one route. */
    static final class RouteGuard implements GatewayFilter {
        private final String name;
        private final Plan plan;

        RouteGuard(String name, Plan plan) {
            this.name = name;
            this.plan = plan;
        }

        String name() {
            return name;
        }

        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            BackendRequest backend = new BackendRequest(exchange);
            return Mono.defer(() -> ReactiveDriver.INSTANCE.mono(
                            () -> plan.newCall(backend),
                            call -> backend.send(chain),
                            context -> Mono.justOrEmpty(backend.state().user())))
                    .then()
                    // With no fallback, the client gets the back end's own reply.
                    .onErrorComplete(error -> error.equals(backend.replyError));
        }
    }

    private Plan plan(String name, String fallback) {
        if (!fallback.isEmpty() && !fallback.matches(FORWARD + "/[\\w./-]*")) {
            throw new IllegalArgumentException("the fallback \"" + fallback
                    + "\" must be a path of the gateway itself, such as forward:/fallback/search.");
        }
        CallSite site = new RequestSite() {
            @Override
            public Function<Call, @Nullable Work> fallback(@Nullable String method) {
                if (method != null) {
                    throw new IllegalArgumentException(
                            "a route's fallback is stated on its filter: Resilience=" + name + ", forward:/fallback.");
                }
                Work forward = call ->
                        BackendRequest.of(call).forward(name, fallback.substring(FORWARD.length()), dispatcher.get());
                return call -> fallback.isEmpty()
                                || BackendRequest.of(call)
                                        .exchange
                                        .getResponse()
                                        .isCommitted()
                        ? null
                        : forward;
            }
        };
        if (GuardKind.all().stream().allMatch(kind -> engine.find(kind, name).isEmpty())) {
            throw new IllegalArgumentException("no guard is named \"" + name
                    + "\". Define one, such as resilience.circuit-breakers." + name + ".window."
                    + Names.suggest(
                            name,
                            engine.guards().map(NamedGuard::name).distinct().toList()));
        }
        if (engine.find(GuardKind.of(Kind.RETRY), name).isPresent()) {
            throw new IllegalArgumentException(RouteDeclarations.whyRetryIsRefused(name));
        }
        return engine.plan(site, List.of(name));
    }

    /** Drops the back end's headers and its unread body. */
    static void discardReply(ServerWebExchange exchange) {
        if (exchange.getAttributes().remove(ServerWebExchangeUtils.CLIENT_RESPONSE_CONN_ATTR)
                instanceof Connection unread) {
            unread.dispose();
        }
        ServerWebExchangeUtils.reset(exchange);
    }

    /** One request to a back end. The gateway relays the response body afterwards, so guards see the status in time. */
    private static final class BackendRequest {
        final ServerWebExchange exchange;
        volatile @Nullable RuntimeException replyError;

        BackendRequest(ServerWebExchange exchange) {
            this.exchange = exchange;
        }

        static BackendRequest of(Call call) {
            return (BackendRequest) Objects.requireNonNull(call.target());
        }

        RequestState state() {
            return exchange.getRequiredAttribute(RequestState.ATTRIBUTE);
        }

        Mono<Void> send(GatewayFilterChain chain) {
            return chain.filter(exchange).then(Mono.defer(() -> {
                RuntimeException error = errorOf(exchange.getResponse());
                replyError = error;
                return error == null ? Mono.empty() : Mono.error(error);
            }));
        }

        /** A 4xx reply is the client's error, and a call that was shed does not show that the back end is unhealthy. */
        private static @Nullable RuntimeException errorOf(ServerHttpResponse reply) {
            HttpStatusCode status = reply.getStatusCode();
            if (status == null || !status.isError()) {
                return null;
            }
            ShedReply shed = ShedReply.of(status.value(), reply.getHeaders());
            if (shed != null) {
                return new OverloadedException("back-end", shed.priority(), 0);
            }
            return status.is5xxServerError() ? new BackendFailure(status) : null;
        }

        Mono<Void> forward(String name, String path, DispatcherHandler dispatcher) {
            discardReply(exchange);
            exchange.getResponse().setStatusCode(HttpStatus.OK);
            state().degrade(name);
            if (exchange.getAttributes().put(BackendRequest.class.getName(), true) != null) {
                return Mono.error(new IllegalStateException("The fallback " + path
                        + " leads back into a route. Serve it from a controller of the gateway."));
            }
            ServerHttpRequest request = exchange.getRequest();
            URI uri = UriComponentsBuilder.fromUri(request.getURI())
                    .replacePath(request.getPath().contextPath().value() + path)
                    .replaceQuery(null)
                    .build()
                    .toUri();
            // The query is kept unchanged, because a client may not have encoded it as the builder requires.
            String query = request.getURI().getRawQuery();
            return ServerWebExchangeUtils.handle(
                    dispatcher,
                    exchange.mutate()
                            .request(changed -> changed.uri(query == null ? uri : URI.create(uri + "?" + query)))
                            .build());
        }
    }

    /** A 5xx reply, as guards see it. */
    private static final class BackendFailure extends RuntimeException {
        BackendFailure(HttpStatusCode status) {
            super("The back end answered " + status.value(), null, false, false);
        }
    }
}
