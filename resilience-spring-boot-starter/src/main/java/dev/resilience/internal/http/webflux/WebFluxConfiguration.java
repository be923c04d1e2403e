package dev.resilience.internal.http.webflux;

import dev.resilience.internal.context.Publishers;
import dev.resilience.internal.http.CallerLookup;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemRenderer;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.WebEnvironment;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.methods.RuleUsages;
import java.util.Objects;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.util.pattern.PathPatternParser;

/** The beans for a WebFlux application. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public final class WebFluxConfiguration {
    private static final String MAPPING = "requestMappingHandlerMapping";

    /**
     * A guarded method that returns no publisher cannot read the subscriber's context. If the application has one,
     * Reactor is asked to carry the request to whichever thread runs it.
     */
    @Bean
    SmartInitializingSingleton resilienceWebFluxContextPropagation(GuardCompiler compiler) {
        return () -> {
            boolean plain = compiler.inventory().guardsPlainCalls();
            RuleUsages rules = compiler.ruleUsages();
            rules.nowAndOnChange(() -> {
                if (plain || rules.hasCreatedStandalone()) {
                    Publishers.carryContextToThreads();
                }
            });
        };
    }

    @Bean
    ProblemRenderer resilienceProblemRenderer(ApplicationContext context) {
        return new ProblemRenderer(context, true);
    }

    @Bean
    ExchangeProblemWriter resilienceProblemWriter(
            ProblemResponses problems, HttpRuleEngine rules, ProblemRenderer renderer, ApplicationContext context) {
        return new ExchangeProblemWriter(problems, rules, renderer, context);
    }

    @Bean
    SmartInitializingSingleton resilienceCatchAllBypass(ExchangeProblemWriter problems, ApplicationContext context) {
        return () -> new CatchAllBypass(problems).install(context);
    }

    @Bean
    RequestWebFilter resilienceRequestWebFilter(HttpRuleEngine rules, ExchangeProblemWriter problems) {
        return new RequestWebFilter(rules, problems);
    }

    @Bean
    CallerWebFilter resilienceCallerWebFilter(
            HttpRuleEngine rules, CallerLookup lookup, ExchangeProblemWriter problems) {
        return new CallerWebFilter(rules, lookup, problems);
    }

    @Bean
    WebEnvironment.Handlers resilienceHandlers(ApplicationContext context) {
        return request -> Objects.requireNonNullElse(((ExchangeView) request).context(), context)
                .getBeanProvider(RequestMappingInfoHandlerMapping.class)
                .stream()
                .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                .flatMap(handler -> handler.getPatternsCondition().getPatterns().stream());
    }

    @Bean
    WebEnvironment.Patterns resiliencePatterns(ApplicationContext context) {
        return () -> context.containsBean(MAPPING)
                ? context.getBean(MAPPING, AbstractHandlerMapping.class).getPathPatternParser()
                : PathPatternParser.defaultInstance;
    }
}
