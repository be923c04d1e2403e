package dev.resilience.web.servlet;

import dev.resilience.core.RefusedException;
import dev.resilience.core.internal.BlockingDriver;
import dev.resilience.core.internal.Call;
import dev.resilience.host.SpringHost;
import dev.resilience.security.Users;
import dev.resilience.web.Problems;
import dev.resilience.web.rules.FrontDoor;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Supplier;

/** The filter after authentication. It learns who is calling, and applies the rules that needed to know. */
final class CallerFilter extends HttpFilter {
    private final FrontDoor door;
    private final ProblemResolver problems;

    CallerFilter(FrontDoor door, ProblemResolver problems) {
        this.door = door;
        this.problems = problems;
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
        boolean forwarded = request.getDispatcherType() == DispatcherType.FORWARD;
        if (forwarded || view.differsFrom(request)) {
            door.rewritten(view, request.getMethod(), RequestFilter.pathOf(request));
        }
        if (!door.identify(view, SpringHost.HAS_SECURITY ? Users.principal() : null)) {
            problems.write(request, response, Problems.DENIED);
            return;
        }
        Supplier<Call> calls = door.after(view);
        if (calls == null) {
            chain.doFilter(request, response);
            return;
        }
        Call call = calls.get();
        BlockingDriver.run(call, admitted -> {
            view.describeNewQuota(response::setHeader);
            chain.doFilter(request, response);
            return null;
        });
        Throwable error = call.error();
        if (error instanceof RefusedException refusal && !call.started()) {
            view.turnAway(refusal);
            response.setStatus(problems.statusOf(refusal));
            if (forwarded) { // The container closes the reply as a forward returns.
                problems.answer(request, response, refusal);
            }
        } else if (error != null) {
            RequestFilter.rethrow(error);
        }
    }
}
