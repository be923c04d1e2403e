package dev.resilience.internal.http.servlet;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.internal.failures.Refusals;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;

/** Answers the starter's exceptions before a catch-all can, unless the application has a handler that names them. */
final class ProblemResolver implements HandlerExceptionResolver, Ordered {
    private final ProblemResponses problems;
    private final ServletProblemWriter writer;
    private final HttpRuleEngine rules;
    private final ApplicationContext root;

    /** One entry for each servlet. */
    private final Map<ApplicationContext, List<DedicatedHandlerResolver>> dedicated = new ConcurrentHashMap<>();

    ProblemResolver(
            ProblemResponses problems, ServletProblemWriter writer, HttpRuleEngine rules, ApplicationContext root) {
        this.problems = problems;
        this.writer = writer;
        this.rules = rules;
        this.root = root;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception error) {
        ServletRequestView view = ServletRequestView.of(request);
        ProblemResponses.Problem problem = problems.of(error);
        if (problem == null && view != null && request.getDispatcherType() != DispatcherType.ERROR) {
            throwIfStopped(view, error);
        }
        if (problem == null || response.isCommitted()) {
            return null;
        }
        if (view != null) {
            rules.outcomes().recordProblem(view, problem);
        }
        if (Refusals.hasStatedStatus(error)) {
            return null;
        }
        ApplicationContext context = DispatcherBeans.contextOf(request, root);
        for (DedicatedHandlerResolver resolver : dedicated.computeIfAbsent(context, ProblemResolver::resolversOf)) {
            ModelAndView answer = resolver.resolveException(request, response, handler, error);
            if (answer != null) {
                return answer;
            }
        }
        writer.write(request, response, problem);
        return new ModelAndView();
    }

    /**
     * A handler that a rule's timeout has stopped throws whatever the interrupt or the cancelled query caused. This
     * throws the timeout instead, which passes through Spring MVC to the {@link RequestFilter}.
     */
    private void throwIfStopped(ServletRequestView view, Exception error) {
        DeadlineScope own = view.deadline();
        DeadlineScope deadline = own == null ? null : own.inForce();
        if (deadline != null && deadline.isExpired() && rules.outcomes().isFailure(error)) {
            throw deadline.exceeded(error);
        }
    }

    private static List<DedicatedHandlerResolver> resolversOf(ApplicationContext context) {
        return DispatcherBeans.ordered(context, HandlerExceptionResolver.class)
                .flatMap(resolver -> resolver instanceof HandlerExceptionResolverComposite composite
                        ? composite.getExceptionResolvers().stream()
                        : Stream.of(resolver))
                .filter(ExceptionHandlerExceptionResolver.class::isInstance)
                .map(resolver -> new DedicatedHandlerResolver((ExceptionHandlerExceptionResolver) resolver))
                .toList();
    }

    /** After Boot's resolver, which only keeps the exception for error pages and meters. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 1;
    }
}
