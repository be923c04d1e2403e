package dev.resilience.internal.security;

import java.security.Principal;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import reactor.core.publisher.Mono;

/** The user of the current subscriber. */
public final class ReactiveSecurityUsers {
    private ReactiveSecurityUsers() {}

    public static Mono<String> current() {
        return ReactiveSecurityContextHolder.getContext()
                .mapNotNull(context -> SecurityUsers.nameOf(context.getAuthentication()));
    }

    /** The user's authentication, unless anonymous. */
    public static Mono<Principal> principal() {
        return ReactiveSecurityContextHolder.getContext()
                .mapNotNull(context ->
                        SecurityUsers.nameOf(context.getAuthentication()) == null ? null : context.getAuthentication());
    }
}
