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

/** Learns who is behind a servlet request, and applies the rules and lists that needed to know. */
final class CallerStep {
    /** The rest of the request's way to its handler. */
    @FunctionalInterface
    interface Rest {
        void run() throws Exception;
    }

    private final HttpRuleEngine door;
    private final CallerLookup lookup;
    private final ProblemResolver problems;

    CallerStep(HttpRuleEngine door, CallerLookup lookup, ProblemResolver problems) {
        this.door = door;
        this.lookup = lookup;
        this.problems = problems;
    }

    private static @Nullable Principal authenticated() {
        return Libraries.HAS_SECURITY ? SecurityUsers.principal() : null;
    }

    /** The resolver's answer, if it is to be asked. Throws what the resolver throws, but never for the actuator. */
    CallerResolver.@Nullable Caller ask(ServletRequestView view, HttpServletRequest request) {
        if (!door.asksResolver(view)) {
            return null;
        }
        Principal authenticated = authenticated();
        Principal principal = authenticated != null ? authenticated : view.principal(request);
        return door.isForActuator(view)
                ? lookup.askElsewhere(view, principal).join().orElse(null)
                : lookup.ask(view, principal);
    }

    /** Takes the caller from Spring Security, and what that lacks from the resolver's answer. */
    void setCaller(ServletRequestView view, CallerResolver.@Nullable Caller resolved) {
        door.setCaller(view, authenticated(), resolved);
    }

    /** Whether later news of the caller could no longer change a verdict, or the deny list has already given one. */
    boolean canJudge(ServletRequestView view) {
        return door.knowsCaller(view) || door.denies(view);
    }

    /** Runs the rest, or refuses the request and answers false. It is to be called once for a request. */
    boolean judge(ServletRequestView view, HttpServletRequest request, HttpServletResponse response, Rest rest)
            throws Exception {
        if (!door.identify(view)) {
            problems.write(request, response, ProblemResponses.DENIED);
            return false;
        }
        Supplier<Call> calls = door.after(view);
        if (calls == null) {
            rest.run();
            return true;
        }
        Call call = calls.get();
        call.run(admitted -> {
            view.describeNewQuota(response::setHeader);
            rest.run();
            return null;
        });
        Throwable error = call.error();
        if (error instanceof RefusedException refusal && !call.started()) {
            view.turnAway(refusal);
            response.setStatus(problems.statusOf(refusal));
            // The container closes the reply as a forward returns.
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

    /** As {@link #judge}, for a request that has been charged and whose caller has changed since. */
    boolean runUnlessDenied(
            ServletRequestView view, HttpServletRequest request, HttpServletResponse response, Rest rest)
            throws Exception {
        if (door.denies(view)) {
            problems.write(request, response, ProblemResponses.DENIED);
            return false;
        }
        rest.run();
        return true;
    }
}
