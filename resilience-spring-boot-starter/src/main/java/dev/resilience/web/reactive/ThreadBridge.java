package dev.resilience.web.reactive;

import dev.resilience.aop.Catalog;
import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Request;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import reactor.core.publisher.Hooks;

/**
 * Under WebFlux, a guarded method that returns no publisher cannot read the subscriber's context. If the application
 * has one, Reactor is asked to carry the request to whichever thread runs it.
 */
final class ThreadBridge implements SmartInitializingSingleton {
    private final Catalog catalog;

    ThreadBridge(Catalog catalog) {
        this.catalog = catalog;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (catalog.guardsPlainCalls()) {
            ContextRegistry.getInstance().registerThreadLocalAccessor(new RequestAccessor());
            Hooks.enableAutomaticContextPropagation();
        }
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
