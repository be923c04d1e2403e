package dev.resilience.internal.http.servlet;

import dev.resilience.internal.http.HttpRuleEngine;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.function.SingletonSupplier;

/** The filter after authentication. It applies the rules that depend on the caller, here or after the interceptors. */
final class CallerFilter extends HttpFilter {
    /** What the filter needs to know of Spring MVC, which may be absent. */
    @FunctionalInterface
    interface Interceptors {
        /** Whether the request goes on to a DispatcherServlet that has interceptors of the application's. */
        boolean appliesTo(HttpServletRequest request);
    }

    private final HttpRuleEngine rules;
    private final CallerStep step;
    private final Supplier<Interceptors> interceptors;
    private final AtomicBoolean interceptorsChangeAnswers = new AtomicBoolean();

    CallerFilter(HttpRuleEngine rules, CallerStep step, ObjectProvider<Interceptors> mvc) {
        this.rules = rules;
        this.step = step;
        interceptors = SingletonSupplier.of(() -> mvc.getIfAvailable(() -> request -> false))::obtain;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        ServletRequestView view = ServletRequestView.of(request);
        if (view == null || !view.awaitsCaller) {
            chain.doFilter(request, response);
            return;
        }
        view.awaitsCaller = false;
        if (request.getDispatcherType() == DispatcherType.FORWARD || view.differsFrom(request)) {
            rules.rewritten(view, request.getMethod(), RequestFilter.pathOf(request));
        }
        CallerStep.Continuation rest = () -> chain.doFilter(request, response);
        try {
            if (!view.isForActuator() && interceptors.get().appliesTo(request)) {
                new InterceptedRequest(step, interceptorsChangeAnswers, view, request).run(response, rest);
            } else {
                step.setCaller(view, step.ask(view, request));
                step.applyRules(view, request, response, rest);
            }
        } catch (Exception e) {
            RequestFilter.rethrow(e);
        }
    }
}
