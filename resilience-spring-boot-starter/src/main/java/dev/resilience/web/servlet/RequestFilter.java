package dev.resilience.web.servlet;

import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Request;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Makes the request known to the guards that run in it, and answers for those that refuse outside Spring MVC. */
final class RequestFilter extends HttpFilter {
    private static final String VIEW = ServletRequestView.class.getName();

    private final ProblemResolver problems;

    RequestFilter(ProblemResolver problems) {
        this.problems = problems;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        ServletRequestView view = request.getAttribute(VIEW) instanceof ServletRequestView known
                ? known
                : new ServletRequestView(request);
        Request outer = Ambient.request();
        if (view.equals(outer)) { // A dispatch inside a dispatch.
            chain.doFilter(request, response);
            return;
        }
        request.setAttribute(VIEW, view);
        DegradedResponse marked = new DegradedResponse(response, view);
        view.dispatch(marked);
        Ambient.setRequest(view);
        try {
            chain.doFilter(request, marked);
        } catch (RuntimeException | ServletException e) {
            if (!problems.answer(marked, e instanceof ServletException ? e.getCause() : e)) {
                throw e;
            }
        } finally {
            Ambient.setRequest(outer);
            view.dispatch(null);
            if (!request.isAsyncStarted()) {
                marked.mark();
            }
        }
    }
}
