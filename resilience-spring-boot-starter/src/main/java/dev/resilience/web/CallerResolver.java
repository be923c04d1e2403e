package dev.resilience.web;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;

/**
 * Says who is behind a request, where Spring Security's user and {@code resilience.http.tenant} cannot. Declare one as a
 * bean. It runs once for each request, after authentication, and under WebFlux it must not block. Allow lists and tiers
 * rest on its answer, so it must not repeat what a caller merely claims.
 */
@FunctionalInterface
public interface CallerResolver {
    /** Each part counts only where Spring Security, or the {@code tenant} setting, gave none. */
    record Caller(@Nullable String user, @Nullable String tenant) {}

    /** The principal is Spring Security's {@code Authentication}, or null for an anonymous caller. */
    @Nullable
    Caller resolve(HttpRequest request, @Nullable Principal principal);
}
