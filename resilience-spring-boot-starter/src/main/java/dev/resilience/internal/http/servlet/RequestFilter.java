package dev.resilience.internal.http.servlet;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Request;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.RequestState;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.util.ServletRequestPathUtils;

/**
 * The filter before authentication. It makes the request available to the guards that run in it, applies the rules that
 * need no login, and writes the reply for refusals that Spring MVC does not handle.
 */
final class RequestFilter extends HttpFilter {
    private final HttpRuleEngine rules;
    private final ServletProblemWriter problems;
    private final Dispatchers dispatchers;

    RequestFilter(HttpRuleEngine rules, ServletProblemWriter problems, Dispatchers dispatchers) {
        this.dispatchers = dispatchers;
        this.rules = rules;
        this.problems = problems;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        ServletRequestView known = ServletRequestView.of(request);
        ServletRequestView view = known != null ? known : new ServletRequestView(request, response);
        Request outer = CurrentCall.request();
        if (view.equals(outer)) { // A nested dispatch.
            chain.doFilter(request, response);
            return;
        }
        // Rules apply only to the first dispatch, so that a request is charged once.
        boolean first = known == null && request.getDispatcherType() == DispatcherType.REQUEST;
        request.setAttribute(RequestState.ATTRIBUTE, view);
        GuardedResponse guarded = new GuardedResponse(response, view);
        view.dispatch(guarded);
        view.awaitsCaller = first;
        CurrentCall.setRequest(view);
        rules.countThread(1);
        boolean thrown = true;
        Throwable error = null;
        try {
            error = first
                    ? admit(view, request, guarded, chain)
                    : proceed(request, guarded, problems.aroundErrorPage(view, chain));
            if (error != null && !problems.answer(request, guarded, error)) {
                rethrow(error);
            }
            thrown = false;
        } finally {
            rules.countThread(-1);
            CurrentCall.setRequest(outer);
            view.dispatch(null);
            view.awaitsCaller = false;
            if (!request.isAsyncStarted()) {
                guarded.writeHeaders();
                if (first) {
                    leave(view, error, thrown);
                }
            } else if (first) {
                request.getAsyncContext().addListener(new AtEnd(() -> leave(view, null, false)));
            }
        }
    }

    private void leave(ServletRequestView view, @Nullable Throwable escaped, boolean thrown) {
        rules.leave(view);
        rules.outcomes().count(view, thrown ? escaped : view.handledError(), thrown);
    }

    /** Returns what ended the request, if it has no reply yet. */
    private @Nullable Throwable admit(
            ServletRequestView view, HttpServletRequest request, HttpServletResponse response, FilterChain chain) {
        view.forOtherServlet = !dispatchers.isDispatcherRequest(request);
        ProblemResponses.Problem problem = rules.arrive(view, request.getMethod(), pathOf(request));
        if (problem != null) {
            problems.write(request, response, problem);
            return null;
        }
        Supplier<Call> calls = rules.callBeforeLogin(view);
        Throwable error =
                calls == null ? proceed(request, response, chain) : run(calls.get(), view, request, response, chain);
        return error != null || response.isCommitted() ? error : view.deferredRefusal();
    }

    static PathContainer pathOf(HttpServletRequest request) {
        try {
            return ServletRequestPathUtils.parse(request).pathWithinApplication();
        } catch (IllegalArgumentException malformed) {
            return PathContainer.parsePath("/"); // Spring will not route it either. Rules for all paths still apply.
        }
    }

    private static @Nullable Throwable proceed(
            HttpServletRequest request, HttpServletResponse response, FilterChain chain) {
        try {
            chain.doFilter(request, response);
            return null;
        } catch (IOException | ServletException | RuntimeException e) {
            return e;
        }
    }

    /**
     * Runs the rest of the chain under a plan, and returns the error. If the application has replied, that reply is
     * kept even if it is late.
     */
    private static @Nullable Throwable run(
            Call call,
            ServletRequestView view,
            HttpServletRequest request,
            HttpServletResponse response,
            FilterChain chain) {
        call.run(admitted -> {
            view.writeQuotaHeaders(response::getHeader, response::setHeader);
            DeadlineScope deadline = view.deadline();
            if (deadline != null) {
                AsyncDeadline.hold(deadline, deadline.time(), request, response);
            }
            chain.doFilter(request, response);
            view.returned = true;
            return null;
        });
        return view.returned ? null : call.error();
    }

    static void rethrow(Throwable error) throws IOException, ServletException {
        if (error instanceof IOException io) {
            throw io;
        } else if (error instanceof ServletException servlet) {
            throw servlet;
        }
        ReflectionUtils.rethrowRuntimeException(error);
    }

    /** The container reports completion after a timeout or an error too. Tomcat reports it twice around an error page. */
    private static final class AtEnd implements AsyncListener {
        private final AtomicBoolean ended = new AtomicBoolean();
        private final Runnable task;

        AtEnd(Runnable task) {
            this.task = task;
        }

        @Override
        public void onComplete(AsyncEvent event) {
            if (ended.compareAndSet(false, true)) {
                task.run();
            }
        }

        @Override
        public void onStartAsync(AsyncEvent event) {
            event.getAsyncContext().addListener(this);
        }

        @Override
        public void onTimeout(AsyncEvent event) {}

        @Override
        public void onError(AsyncEvent event) {}
    }
}
