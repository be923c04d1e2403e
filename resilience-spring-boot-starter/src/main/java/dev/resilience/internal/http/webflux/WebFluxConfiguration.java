package dev.resilience.internal.http.webflux;

import dev.resilience.internal.http.CallerLookup;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.WebEnvironment;
import dev.resilience.internal.methods.GuardCompiler;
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
    ReactorContextPropagation resilienceThreadBridge(GuardCompiler compiler) {
        return new ReactorContextPropagation(compiler);
    }

    @Bean
    ProblemWriter resilienceProblemWriter(ProblemResponses problems, HttpRuleEngine door, ApplicationContext context) {
        return new ProblemWriter(problems, door, context);
    }

    @Bean
    RequestWebFilter resilienceRequestWebFilter(HttpRuleEngine door, ProblemWriter problems) {
        return new RequestWebFilter(door, problems);
    }

    @Bean
    CallerWebFilter resilienceCallerWebFilter(HttpRuleEngine door, CallerLookup lookup, ProblemWriter problems) {
        return new CallerWebFilter(door, lookup, problems);
    }

    @Bean
    WebEnvironment.Patterns resiliencePatterns(ApplicationContext context) {
        return () -> context.containsBean(MAPPING)
                ? context.getBean(MAPPING, org.springframework.web.reactive.handler.AbstractHandlerMapping.class)
                        .getPathPatternParser()
                : PathPatternParser.defaultInstance;
    }
}
