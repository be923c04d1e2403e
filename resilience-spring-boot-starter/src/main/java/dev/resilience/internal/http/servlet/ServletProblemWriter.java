package dev.resilience.internal.http.servlet;

import dev.resilience.core.RefusedException;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsUtils;

/** Writes problem replies to a servlet response. */
final class ServletProblemWriter {
    private static final List<String> OF_BODY = List.of(
            HttpHeaders.CONTENT_TYPE,
            HttpHeaders.CONTENT_LENGTH,
            HttpHeaders.CONTENT_DISPOSITION,
            HttpHeaders.CONTENT_RANGE,
            HttpHeaders.ETAG,
            HttpHeaders.LAST_MODIFIED);

    private final ProblemResponses problems;

    private final HttpRuleEngine rules;
    private final Supplier<Cors> cors;

    ServletProblemWriter(ProblemResponses problems, HttpRuleEngine rules, ApplicationContext context) {
        this.problems = problems;
        this.rules = rules;
        cors = SingletonSupplier.of(() -> new Cors(context))::obtain;
    }

    int statusOf(RefusedException refusal) {
        return problems.statusOf(refusal.reason());
    }

    /**
     * Writes the reply for a refusal or a timeout. Returns false for another exception, or if the response is
     * committed.
     */
    boolean answer(HttpServletRequest request, HttpServletResponse response, @Nullable Throwable error) {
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
            view.describeQuota(response::setHeader);
            if (problem.refusal()) {
                rules.refused(view);
            }
        }
        if (request.getHeader(HttpHeaders.ORIGIN) != null && cors.get().allow(request, response)) {
            // A browser hides a refused preflight from the page. So it succeeds, and the real request gets the refusal.
            if (CorsUtils.isPreFlightRequest(request)) {
                response.setStatus(200);
                return;
            }
            response.addHeader(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, ProblemResponses.EXPOSED);
        }
        if (response.isCommitted()) {
            return;
        }
        byte[] body = problem.body();
        if (view != null && view.bodyOpened) {
            startOver(response);
        } else {
            response.resetBuffer();
        }
        response.setStatus(problem.status());
        problem.headers().forEach(response::setHeader);
        response.setContentLength(body.length);
        try {
            try {
                response.getOutputStream().write(body);
            } catch (IllegalStateException writerInUse) {
                response.getWriter().write(problem.json());
            }
        } catch (IOException clientGone) {
            // The client has disconnected, so there is nobody to reply to.
        }
    }

    /** Drops a body that was begun, with the writer's charset and the headers that describe it. */
    private static void startOver(HttpServletResponse response) {
        Map<String, List<String>> kept = new LinkedCaseInsensitiveMap<>();
        response.getHeaderNames().forEach(name -> kept.put(name, List.copyOf(response.getHeaders(name))));
        OF_BODY.forEach(kept::remove);
        // A filter's wrapper may compress what we write through it.
        if (response instanceof DegradedResponse) {
            kept.remove(HttpHeaders.CONTENT_ENCODING);
        }
        response.reset();
        kept.forEach((name, values) -> values.stream()
                .filter(value -> !response.getHeaders(name).contains(value))
                .forEach(value -> response.addHeader(name, value)));
    }
}
