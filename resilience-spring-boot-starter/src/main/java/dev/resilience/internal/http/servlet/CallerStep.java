package dev.resilience.internal.http.servlet;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.internal.http.CallerLookup;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.security.SecurityUsers;
import dev.resilience.internal.support.Libraries;
import dev.resilience.web.CallerResolver;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Identifies the caller of a servlet request, and applies the rules and lists that depend on the caller. */
final class CallerStep {
    /** The remaining processing of the request, up to and including its handler. */
    @FunctionalInterface
    interface Continuation {
        void run() throws Exception;
    }

    private final HttpRuleEngine rules;
    private final CallerLookup lookup;
    private final ServletProblemWriter problems;

    CallerStep(HttpRuleEngine rules, CallerLookup lookup, ServletProblemWriter problems) {
        this.rules = rules;
        this.lookup = lookup;
        this.problems = problems;
    }

    private static @Nullable Principal authenticated() {
        return Libraries.HAS_SECURITY ? SecurityUsers.principal() : null;
    }

    /** The resolver's answer, if it is to be asked. Throws what the resolver throws, but never for the actuator. */
    CallerResolver.@Nullable Caller ask(ServletRequestView view, HttpServletRequest request) {
        if (!rules.asksResolver(view)) {
            return null;
        }
        Principal authenticated = authenticated();
        Principal principal = authenticated != null ? authenticated : view.principal(request);
        return view.isForActuator()
                ? lookup.askAsync(view, principal).join().orElse(null)
                : lookup.ask(view, principal);
    }

    /** Takes the caller from Spring Security, and anything that is missing from the resolver's answer. */
    void setCaller(ServletRequestView view, CallerResolver.@Nullable Caller resolved) {
        rules.setCaller(view, authenticated(), resolved);
    }

    /** Whether the caller is known well enough for every rule, or is already known to be on the deny list. */
    boolean canApplyRules(ServletRequestView view) {
        return rules.knowsCaller(view) || rules.denies(view);
    }

    /** Runs the rest, or refuses the request and returns false. Call it only once for each request. */
    boolean applyRules(
            ServletRequestView view, HttpServletRequest request, HttpServletResponse response, Continuation rest)
            throws Exception {
        if (!rules.identify(view)) {
            problems.write(request, response, ProblemResponses.DENIED);
            return false;
        }
        Supplier<Call> calls = rules.callAfterLogin(view);
        if (calls == null) {
            rest.run();
            return true;
        }
        Call call = calls.get();
        call.run(admitted -> {
            view.writeQuotaHeaders(response::getHeader, response::setHeader);
            rest.run();
            return null;
        });
        Throwable error = call.error();
        if (error instanceof RefusedException refusal && !call.started()) {
            view.deferRefusal(refusal);
            response.setStatus(problems.statusOf(refusal));
            // The container closes the response when a forward returns, so the outer filter would be too late.
            if (request.getDispatcherType() == DispatcherType.FORWARD) {
                problems.answer(request, response, refusal);
            }
            return false;
        }
        if (error != null) {
            ReflectionUtils.rethrowException(error);
        }
        return true;
    }

    /** As {@link #applyRules}, for a request that has been charged and whose caller has changed since. */
    boolean runUnlessDenied(
            ServletRequestView view, HttpServletRequest request, HttpServletResponse response, Continuation rest)
            throws Exception {
        if (rules.denies(view)) {
            problems.write(request, response, ProblemResponses.DENIED);
            return false;
        }
        rest.run();
        return true;
    }
}
