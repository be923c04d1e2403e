package dev.resilience.internal.http.webflux;

import dev.resilience.internal.methods.GuardCompiler;
import org.springframework.beans.factory.SmartInitializingSingleton;
import reactor.core.publisher.Hooks;

/**
 * Under WebFlux, a guarded method that returns no publisher cannot read the subscriber's context. If the application
 * has one, Reactor is asked to carry the request to whichever thread runs it.
 */
final class ReactorContextPropagation implements SmartInitializingSingleton {
    private final GuardCompiler compiler;

    ReactorContextPropagation(GuardCompiler compiler) {
        this.compiler = compiler;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (compiler.guardsPlainCalls()) {
            Hooks.enableAutomaticContextPropagation();
        }
    }
}
