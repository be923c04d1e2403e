package dev.resilience.web.reactive;

import dev.resilience.aop.Catalog;
import dev.resilience.web.Problems;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The beans for a WebFlux application. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public final class WebFluxConfiguration {
    @Bean
    ThreadBridge resilienceThreadBridge(Catalog catalog) {
        return new ThreadBridge(catalog);
    }

    @Bean
    RequestWebFilter resilienceRequestWebFilter(Problems problems) {
        return new RequestWebFilter(problems);
    }
}
