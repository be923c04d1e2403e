package dev.resilience.web.reactive;

import dev.resilience.aop.Catalog;
import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Request;
import dev.resilience.host.SpringHost;
import dev.resilience.security.ReactiveUsers;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/**
 * Under WebFlux, a guarded method that returns no publisher cannot read the subscriber's context. If the application
 * has one, Reactor is asked to carry the request to whichever thread runs it, and the request notes its user.
 */
final class ThreadBridge implements WebFilter, Ordered, SmartInitializingSingleton {
    private final Catalog catalog;
    private volatile boolean needed;

    ThreadBridge(Catalog catalog) {
        this.catalog = catalog;
    }

    @Override
    public void afterSingletonsInstantiated() {
        needed = catalog.guardsPlainCalls();
        if (needed) {
            ContextRegistry.getInstance().registerThreadLocalAccessor(new RequestAccessor());
            Hooks.enableAutomaticContextPropagation();
        }
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        if (!needed || !SpringHost.HAS_SECURITY) {
            return chain.filter(exchange);
        }
        return Mono.deferContextual(context ->
                        ReactiveUsers.current().doOnNext(((ExchangeView) context.get(Request.class))::setUser))
                .then(chain.filter(exchange));
    }

    /** After Spring Security's filters. */
    @Override
    public int getOrder() {
        return 0;
    }

    private static final class RequestAccessor implements ThreadLocalAccessor<Request> {
        @Override
        public Object key() {
            return Request.class;
        }

        @Override
        public @Nullable Request getValue() {
            Request request = Ambient.request();
            if (request != null) {
                request.share();
            }
            return request;
        }

        @Override
        public void setValue(Request request) {
            Ambient.setRequest(request);
        }

        @Override
        public void setValue() {
            Ambient.setRequest(null);
        }
    }
}
