package dev.resilience.web.servlet;

import dev.resilience.web.Problems;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** The beans for a servlet application. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
public final class ServletConfiguration {
    /** After Boot's filters for forwarded headers, encoding and observation; before Spring Security's. */
    private static final int FILTER_ORDER = Ordered.HIGHEST_PRECEDENCE + 10;

    @Bean
    FilterRegistrationBean<Filter> resilienceRequestFilter(Problems problems) {
        FilterRegistrationBean<Filter> registration =
                new FilterRegistrationBean<>(new RequestFilter(new ProblemResolver(problems)));
        registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.ASYNC, DispatcherType.ERROR);
        registration.setOrder(FILTER_ORDER);
        return registration;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HandlerExceptionResolver.class)
    static final class Mvc {
        /** It has no order, so it comes after the application's own exception handlers. */
        @Bean
        HandlerExceptionResolver resilienceProblemResolver(Problems problems) {
            ProblemResolver resolver = new ProblemResolver(problems);
            return (request, response, handler, error) -> resolver.answer(response, error) ? new ModelAndView() : null;
        }
    }
}
