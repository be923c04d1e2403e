package dev.resilience.security;

import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import reactor.core.publisher.Mono;

/** The user of the current subscriber. */
public final class ReactiveUsers {
    private ReactiveUsers() {}

    public static Mono<String> current() {
        return ReactiveSecurityContextHolder.getContext()
                .mapNotNull(context -> Users.nameOf(context.getAuthentication()));
    }
}
