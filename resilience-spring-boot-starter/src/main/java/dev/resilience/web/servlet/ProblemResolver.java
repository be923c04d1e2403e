package dev.resilience.web.servlet;

import dev.resilience.web.Problems;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Writes problem replies to a servlet response. */
final class ProblemResolver {
    private final Problems problems;

    ProblemResolver(Problems problems) {
        this.problems = problems;
    }

    /** Answers whether the exception was ours, and there was still time to say so. */
    boolean answer(HttpServletResponse response, @Nullable Throwable error) {
        Problems.Problem problem = problems.of(error);
        if (problem == null || response.isCommitted()) {
            return false;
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
        return true;
    }
}
