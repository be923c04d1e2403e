package dev.resilience.internal.http.servlet;

import dev.resilience.web.CallerResolver;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * A request on its way through the application's interceptors, any of which may log its user in. It is judged once:
 * before them if the caller is already known, and otherwise after them. Only the request's own thread uses it.
 *
 * <p>Before the interceptors, a ThreadLocal that they set may still hold the previous request's user. To refuse by that
 * answer would be wrong for good, since the interceptor that replaces it would never run again on this thread. Such a
 * leftover needs an earlier request in which the interceptors changed the resolver's answer. So once that has been seen,
 * the resolver is no longer asked before them.
 */
final class InterceptedRequest {
    private static final Log LOG = LogFactory.getLog(InterceptedRequest.class);

    private final CallerStep step;
    private final AtomicBoolean interceptorsChangeAnswers;
    private final ServletRequestView view;
    private final HttpServletRequest request;

    private CallerResolver.@Nullable Caller earlyAnswer;
    private boolean judged;
    private boolean inInterceptors;
    private boolean asking;

    InterceptedRequest(
            CallerStep step,
            AtomicBoolean interceptorsChangeAnswers,
            ServletRequestView view,
            HttpServletRequest request) {
        this.step = step;
        this.interceptorsChangeAnswers = interceptorsChangeAnswers;
        this.view = view;
        this.request = request;
    }

    /** Takes the request from the last filter to Spring MVC. */
    void run(HttpServletResponse response, CallerStep.Rest dispatch) throws Exception {
        earlyAnswer = interceptorsChangeAnswers.get() ? null : askTentatively();
        step.setCaller(view, earlyAnswer);
        judged = step.canJudge(view);
        if (judged) {
            step.judge(view, request, response, () -> passInterceptors(dispatch));
        } else {
            passInterceptors(dispatch);
        }
    }

    private void passInterceptors(CallerStep.Rest dispatch) throws Exception {
        view.intercepted = this;
        inInterceptors = true;
        try {
            dispatch.run();
        } finally {
            view.intercepted = null;
            if (inInterceptors) { // No handler ran. An error page must not go by a tentative answer.
                inInterceptors = false;
                if (!interceptorsChangeAnswers.get()) {
                    compareWithEarlyAnswer(askTentatively());
                }
                step.setCaller(view, judged ? earlyAnswer : null);
            }
        }
    }

    /** Runs the handler for the caller whom the interceptors have left, or refuses the request and answers false. */
    boolean handle(HttpServletRequest current, HttpServletResponse response, CallerStep.Rest handler) throws Exception {
        if (inInterceptors) {
            inInterceptors = false;
            step.setCaller(view, null); // For guards inside the resolver, and in case it throws.
            CallerResolver.Caller answer = step.ask(view, current);
            compareWithEarlyAnswer(answer);
            step.setCaller(view, answer);
        } else if (current.getDispatcherType() == DispatcherType.FORWARD) { // Its path may have other interceptors.
            CallerResolver.Caller answer = step.ask(view, current);
            if (answer != null) {
                compareWithEarlyAnswer(answer);
                step.setCaller(view, answer);
            }
        }
        if (judged) {
            return step.runUnlessDenied(view, current, response, handler);
        }
        judged = true;
        return step.judge(view, current, response, handler);
    }

    boolean isInInterceptors() {
        return inInterceptors;
    }

    /** For a guard that an interceptor calls. A guard that the resolver itself calls does not ask again. */
    void refresh() {
        if (inInterceptors && !asking) {
            asking = true;
            try {
                step.setCaller(view, null);
                step.setCaller(view, askTentatively());
            } finally {
                asking = false;
            }
        }
    }

    /** What the resolver reads may not have been set yet, so a failure only means that nobody is known. */
    private CallerResolver.@Nullable Caller askTentatively() {
        try {
            return step.ask(view, request);
        } catch (Exception e) { // Kotlin and Lombok let checked ones through.
            LOG.debug("The CallerResolver failed before the interceptors had run", e);
            return null;
        }
    }

    private void compareWithEarlyAnswer(CallerResolver.@Nullable Caller answer) {
        if (!interceptorsChangeAnswers.get() && !Objects.equals(answer, earlyAnswer)) {
            interceptorsChangeAnswers.set(true);
        }
    }
}
