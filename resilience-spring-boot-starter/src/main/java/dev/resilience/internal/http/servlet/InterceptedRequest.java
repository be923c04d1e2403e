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
 * A request that passes through the application's interceptors, any of which may log its user in. The rules are applied
 * once: before the interceptors if the caller is already known, and otherwise after them. Only the request's own thread
 * uses this object.
 *
 * <p>Before the interceptors run, a ThreadLocal that they set may still hold the previous request's user. A refusal
 * based on that user would repeat forever, because the interceptor that replaces the value would never run again on
 * this thread. A value can only be left over if the interceptors changed the resolver's answer in an earlier request.
 * So once that has been seen, the resolver is no longer called before them.
 */
final class InterceptedRequest {
    private static final Log LOG = LogFactory.getLog(InterceptedRequest.class);

    private final CallerStep step;
    private final AtomicBoolean interceptorsChangeAnswers;
    private final ServletRequestView view;
    private final HttpServletRequest request;

    private CallerResolver.@Nullable Caller earlyAnswer;
    private boolean rulesApplied;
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
    void run(HttpServletResponse response, CallerStep.Continuation dispatch) throws Exception {
        earlyAnswer = interceptorsChangeAnswers.get() ? null : askTentatively();
        step.setCaller(view, earlyAnswer);
        rulesApplied = step.canApplyRules(view);
        if (rulesApplied) {
            step.applyRules(view, request, response, () -> passInterceptors(dispatch));
        } else {
            passInterceptors(dispatch);
        }
    }

    private void passInterceptors(CallerStep.Continuation dispatch) throws Exception {
        view.intercepted = this;
        inInterceptors = true;
        try {
            dispatch.run();
        } finally {
            view.intercepted = null;
            if (inInterceptors) { // No handler ran. An error page must not use a tentative answer.
                inInterceptors = false;
                if (!interceptorsChangeAnswers.get()) {
                    compareWithEarlyAnswer(askTentatively());
                }
                step.setCaller(view, rulesApplied ? earlyAnswer : null);
            }
        }
    }

    /** Runs the handler for the caller as known after the interceptors, or refuses the request and returns false. */
    boolean handle(HttpServletRequest current, HttpServletResponse response, CallerStep.Continuation handler)
            throws Exception {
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
        if (rulesApplied) {
            return step.runUnlessDenied(view, current, response, handler);
        }
        rulesApplied = true;
        return step.applyRules(view, current, response, handler);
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

    /** What the resolver reads may not have been set yet, so a failure only means that the caller is unknown. */
    private CallerResolver.@Nullable Caller askTentatively() {
        try {
            return step.ask(view, request);
        } catch (Exception e) { // Kotlin and Lombok code can throw checked exceptions here.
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
