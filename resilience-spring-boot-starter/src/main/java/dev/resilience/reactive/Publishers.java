package dev.resilience.reactive;

import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Request;
import dev.resilience.core.internal.Work;
import dev.resilience.core.reactor.ReactorDriver;
import dev.resilience.host.SpringHost;
import dev.resilience.security.ReactiveUsers;
import java.util.function.Supplier;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** Starts the Reactor driver with the user from the subscriber's security context, or else from its request. */
public final class Publishers {
    private static final Mono<String> OF_REQUEST = Mono.deferContextual(context ->
            Mono.justOrEmpty(context.<Request>getOrEmpty(Request.class).map(Request::user)));
    private static final Mono<String> USER =
            SpringHost.HAS_SECURITY ? ReactiveUsers.current().switchIfEmpty(OF_REQUEST) : OF_REQUEST;

    private Publishers() {}

    /** Has Reactor set the subscriber's context on whichever thread runs an operator. */
    public static void carryContextToThreads() {
        Hooks.enableAutomaticContextPropagation();
    }

    public static boolean carriesContextToThreads() {
        return Hooks.isAutomaticContextPropagationEnabled();
    }

    public static Object mono(Supplier<Call> calls, Work work) {
        return ReactorDriver.mono(calls, work, USER);
    }

    public static Object flux(Supplier<Call> calls, Work work) {
        return ReactorDriver.flux(calls, work, USER);
    }
}
