package dev.resilience.internal.http.servlet;

import dev.resilience.core.RefusedException;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;

/** Writes problem replies to a servlet response. */
final class ProblemResolver {
    private final ProblemResponses problems;

    private final HttpRuleEngine door;
    private final Supplier<Cors> cors;

    ProblemResolver(ProblemResponses problems, HttpRuleEngine door, ApplicationContext context) {
        this.problems = problems;
        this.door = door;
        cors = SingletonSupplier.of(() -> new Cors(context))::obtain;
    }

    int statusOf(RefusedException refusal) {
        return problems.statusOf(refusal.reason());
    }

    /** Answers whether the exception was ours, and there was still time to say so. */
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
                door.refused(view);
            }
        }
        if (request.getHeader(HttpHeaders.ORIGIN) != null && cors.get().allow(request, response)) {
            // A browser hides a refused preflight from the page. So it passes, and the real request hears why.
            if (org.springframework.web.cors.CorsUtils.isPreFlightRequest(request)) {
                response.setStatus(200);
                return;
            }
            response.addHeader(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, ProblemResponses.EXPOSED);
        }
        if (response.isCommitted()) {
            return;
        }
        byte[] body = problem.body();
        response.resetBuffer();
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
            // Nobody is left to tell.
        }
    }
}
