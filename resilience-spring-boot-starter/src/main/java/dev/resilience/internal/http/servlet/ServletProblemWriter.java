package dev.resilience.internal.http.servlet;

import dev.resilience.core.RefusedException;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemRenderer;
import dev.resilience.internal.http.ProblemResponses;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsUtils;

/** Writes problem replies to a servlet response. */
final class ServletProblemWriter {
    private static final List<String> BODY_HEADERS = List.of(
            HttpHeaders.CONTENT_TYPE,
            HttpHeaders.CONTENT_LENGTH,
            HttpHeaders.CONTENT_DISPOSITION,
            HttpHeaders.CONTENT_RANGE,
            HttpHeaders.ETAG,
            HttpHeaders.LAST_MODIFIED);

    private final ProblemResponses problems;

    private final HttpRuleEngine rules;
    private final ProblemRenderer renderer;
    private final ProblemRenderer.Serializer serializer;
    private final Supplier<CorsHeaders> cors;

    ServletProblemWriter(
            ProblemResponses problems, HttpRuleEngine rules, ProblemRenderer renderer, ApplicationContext context) {
        this.renderer = renderer;
        serializer = new ConverterSerializer(context);
        this.problems = problems;
        this.rules = rules;
        cors = SingletonSupplier.of(() -> new CorsHeaders(context))::obtain;
    }

    int statusOf(RefusedException refusal) {
        return problems.statusOf(refusal.reason());
    }

    /**
     * Writes the reply for a refusal or a timeout. Returns false for another exception, or if the response is
     * committed.
     */
    boolean answer(HttpServletRequest request, HttpServletResponse response, Throwable error) {
        ProblemResponses.Problem problem = problems.of(error);
        if (problem == null || response.isCommitted()) {
            return false;
        }
        write(request, response, problem);
        return true;
    }

    void write(HttpServletRequest request, HttpServletResponse response, ProblemResponses.Problem problem) {
        ServletRequestView view = ServletRequestView.of(request);
        if (view != null) {
            view.writeQuotaHeaders(response::getHeader, response::setHeader);
            rules.outcomes().recordProblem(view, problem);
        }
        if (request.getHeader(HttpHeaders.ORIGIN) != null && cors.get().allow(request, response)) {
            // A browser hides a refused preflight from the page. So it succeeds, and the real request gets the refusal.
            if (CorsUtils.isPreFlightRequest(request)) {
                response.setStatus(200);
                return;
            }
            response.addHeader(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, ProblemResponses.EXPOSED_HEADERS);
        }
        if (response.isCommitted()) {
            return;
        }
        try {
            if (view != null
                    && request.getDispatcherType() != DispatcherType.ERROR
                    && renderer.showsPage(view, problem)) {
                resetBody(response);
                problem.headers().forEach(response::setHeader);
                view.errorPageProblem = problem;
                view.bodyOpened = false;
                response.sendError(problem.status(), problem.detail());
            } else {
                send(response, renderer.render(view, problem, serializer), view != null && view.bodyOpened);
            }
        } catch (IOException clientGone) {
            // The client has disconnected, so there is nobody to reply to.
        }
    }

    private static void send(HttpServletResponse response, ProblemRenderer.Reply reply, boolean bodyOpened)
            throws IOException {
        if (bodyOpened) {
            resetBody(response);
        } else {
            response.resetBuffer();
        }
        response.setStatus(reply.status());
        reply.writeHeaders(response::setHeader, response::addHeader);
        response.setContentLength(reply.body().length);
        try {
            response.getOutputStream().write(reply.body());
        } catch (IllegalStateException writerInUse) {
            response.getWriter().write(new String(reply.body(), StandardCharsets.UTF_8));
        }
    }

    /**
     * Spring Security or a login interceptor may keep an anonymous caller from the error page. The refusal then gets
     * its plain reply, instead of a redirect to a login page that may be refused too.
     */
    FilterChain aroundErrorPage(ServletRequestView view, FilterChain chain) {
        ProblemResponses.Problem problem = view.errorPageProblem;
        if (problem == null) {
            return chain;
        }
        return (dispatched, reply) -> {
            HttpServletRequest request = (HttpServletRequest) dispatched;
            HttpServletResponse response = (HttpServletResponse) reply;
            boolean hadSession = request.getSession(false) != null;
            chain.doFilter(request, new ErrorPageResponse(response, problem.status()));
            if (!view.bodyOpened && !response.isCommitted()) {
                HttpSession session = hadSession ? null : request.getSession(false);
                // Such a session only remembers this request for after the login, and a flood must not leave any
                // behind.
                if (session != null) {
                    session.invalidate();
                }
                send(response, renderer.render(view, problem, serializer), false);
            }
        };
    }

    /** Drops a body that was begun, with the writer's charset and the headers that describe it. */
    private static void resetBody(HttpServletResponse response) {
        Map<String, List<String>> kept = new LinkedCaseInsensitiveMap<>();
        response.getHeaderNames().forEach(name -> kept.put(name, List.copyOf(response.getHeaders(name))));
        BODY_HEADERS.forEach(kept::remove);
        // A filter's wrapper may compress what is written through it.
        if (response instanceof GuardedResponse) {
            kept.remove(HttpHeaders.CONTENT_ENCODING);
        }
        response.reset();
        kept.forEach((name, values) -> values.stream()
                .filter(value -> !response.getHeaders(name).contains(value))
                .forEach(value -> response.addHeader(name, value)));
    }
}
