package dev.resilience.internal.http.servlet;

import dev.resilience.internal.http.CallerLookup;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemRenderer;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.WebEnvironment;
import dev.resilience.internal.methods.GuardCompiler;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerAdapter;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.util.pattern.PathPatternParser;

/** The beans for a servlet application. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
public final class ServletConfiguration {

    @Bean
    ProblemRenderer resilienceProblemRenderer(ApplicationContext context) {
        return new ProblemRenderer(context, false);
    }

    @Bean
    ServletProblemWriter resilienceProblemWriter(
            ProblemResponses problems, HttpRuleEngine rules, ProblemRenderer renderer, ApplicationContext context) {
        return new ServletProblemWriter(problems, rules, renderer, context);
    }

    /** It comes after every other filter, since any of them may authenticate, rewrite or forward. */
    @Bean
    FilterRegistrationBean<Filter> resilienceCallerFilter(
            HttpRuleEngine rules,
            CallerLookup lookup,
            ServletProblemWriter problems,
            ObjectProvider<CallerFilter.Interceptors> interceptors) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(
                new CallerFilter(rules, new CallerStep(rules, lookup, problems), interceptors));
        registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.FORWARD);
        registration.setOrder(Ordered.LOWEST_PRECEDENCE);
        registration.setMatchAfter(true); // Also after the filters that have no order.
        return registration;
    }

    @Bean
    FilterRegistrationBean<Filter> resilienceRequestFilter(
            HttpRuleEngine rules, ServletProblemWriter problems, ApplicationContext context) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(
                new RequestFilter(rules, problems, new Dispatchers(context.getClassLoader())));
        registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.ASYNC, DispatcherType.ERROR);
        registration.setOrder(HttpRuleEngine.FIRST_FILTER_ORDER);
        return registration;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HandlerExceptionResolver.class)
    static final class Mvc {
        @Bean
        ProblemResolver resilienceProblemResolver(
                ProblemResponses problems,
                ServletProblemWriter writer,
                HttpRuleEngine rules,
                ApplicationContext context) {
            return new ProblemResolver(problems, writer, rules, context);
        }

        /** As the only bean of its type, it would keep a DispatcherServlet from loading the default adapters. */
        @Bean
        @Nullable
        CallerHandlerAdapter resilienceCallerHandlerAdapter(GuardCompiler compiler, ApplicationContext context) {
            boolean hasOthers = context.getBeanNamesForType(HandlerAdapter.class, true, false).length > 1;
            return hasOthers && compiler.engine().host().knowsUsers() ? new CallerHandlerAdapter(context) : null;
        }

        @Bean
        WebEnvironment.Handlers resilienceHandlers(ObjectProvider<RequestMappingInfoHandlerMapping> mappings) {
            return request -> mappings.stream()
                    .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                    .flatMap(handler -> Stream.ofNullable(handler.getPathPatternsCondition()))
                    .flatMap(paths -> paths.getPatterns().stream());
        }

        @Bean
        WebEnvironment.Patterns resiliencePatterns(ApplicationContext context) {
            return () -> context.containsBean("mvcPatternParser")
                    ? context.getBean("mvcPatternParser", PathPatternParser.class)
                    : PathPatternParser.defaultInstance;
        }
    }
}
