package dev.resilience.security;

import java.security.Principal;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import reactor.core.publisher.Mono;

/** The user of the current subscriber. */
public final class ReactiveUsers {
    private ReactiveUsers() {}

    public static Mono<String> current() {
        return ReactiveSecurityContextHolder.getContext()
                .mapNotNull(context -> Users.nameOf(context.getAuthentication()));
    }

    /** The user's authentication, unless anonymous. */
    public static Mono<Principal> principal() {
        return ReactiveSecurityContextHolder.getContext()
                .mapNotNull(context ->
                        Users.nameOf(context.getAuthentication()) == null ? null : context.getAuthentication());
    }
}
