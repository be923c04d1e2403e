package dev.resilience.internal.context;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.ReactiveDriver;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.security.ReactiveSecurityUsers;
import dev.resilience.internal.support.Libraries;
import java.util.function.Supplier;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Starts the Reactor driver with the user from the subscriber's security context, or else from its request. */
public final class Publishers {

    private Publishers() {}

    /** Makes Reactor restore the subscriber's context on whichever thread runs an operator. */
    public static void carryContextToThreads() {
        if (!carriesContextToThreads()) {
            Hooks.enableAutomaticContextPropagation();
        }
    }

    public static boolean carriesContextToThreads() {
        return Hooks.isAutomaticContextPropagationEnabled();
    }

    public static Object mono(Supplier<Call> calls, Work work) {
        return ReactiveDriver.INSTANCE.mono(calls, work, Publishers::user);
    }

    public static Object flux(Supplier<Call> calls, Work work) {
        return ReactiveDriver.INSTANCE.flux(calls, work, Publishers::user);
    }

    private static Mono<String> user(ContextView context) {
        return Libraries.HAS_SECURITY
                ? ReactiveSecurityUsers.current().switchIfEmpty(Mono.defer(() -> userOfRequest(context)))
                : userOfRequest(context);
    }

    private static Mono<String> userOfRequest(ContextView context) {
        Request request = context.getOrDefault(Request.class, null);
        return Mono.justOrEmpty(request == null ? null : request.user());
    }
}
