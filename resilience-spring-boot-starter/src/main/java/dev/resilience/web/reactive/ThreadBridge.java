package dev.resilience.web.reactive;

import dev.resilience.aop.Catalog;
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
            Hooks.enableAutomaticContextPropagation();
        }
    }
}
