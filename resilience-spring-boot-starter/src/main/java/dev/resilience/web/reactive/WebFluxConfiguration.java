package dev.resilience.web.reactive;

import dev.resilience.aop.Catalog;
import dev.resilience.web.Problems;
import dev.resilience.web.rules.CallerLookup;
import dev.resilience.web.rules.FrontDoor;
import dev.resilience.web.rules.Surroundings;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.util.pattern.PathPatternParser;

/** The beans for a WebFlux application. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public final class WebFluxConfiguration {
    private static final String MAPPING = "requestMappingHandlerMapping";

    @Bean
    ThreadBridge resilienceThreadBridge(Catalog catalog) {
        return new ThreadBridge(catalog);
    }

    @Bean
    ProblemWriter resilienceProblemWriter(Problems problems, FrontDoor door, ApplicationContext context) {
        return new ProblemWriter(problems, door, context);
    }

    @Bean
    RequestWebFilter resilienceRequestWebFilter(FrontDoor door, ProblemWriter problems) {
        return new RequestWebFilter(door, problems);
    }

    @Bean
    CallerWebFilter resilienceCallerWebFilter(FrontDoor door, CallerLookup lookup, ProblemWriter problems) {
        return new CallerWebFilter(door, lookup, problems);
    }

    @Bean
    Surroundings.Patterns resiliencePatterns(ApplicationContext context) {
        return () -> context.containsBean(MAPPING)
                ? context.getBean(MAPPING, org.springframework.web.reactive.handler.AbstractHandlerMapping.class)
                        .getPathPatternParser()
                : PathPatternParser.defaultInstance;
    }
}
