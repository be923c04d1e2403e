package dev.resilience.web;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;

/**
 * Says who is behind a request, where Spring Security's user and {@code resilience.http.tenant} cannot. Declare one as a
 * bean. Allow lists and tiers rest on its answer, so it must not repeat what a caller merely claims.
 *
 * <p>On the servlet stack it runs on the request's thread after all filters, and after the application's {@code
 * HandlerInterceptor}s, so it can read a ThreadLocal or request attribute that they set. It may be asked more than once
 * for a request. Under WebFlux, and for the actuator, it runs on another thread. It is never asked for a health probe.
 */
@FunctionalInterface
public interface CallerResolver {
    /** Each part counts only where Spring Security, or the {@code tenant} setting, gave none. */
    record Caller(@Nullable String user, @Nullable String tenant) {}

    /**
     * The principal is Spring Security's {@code Authentication}, or else that of the servlet request or the exchange. It
     * is null for an anonymous caller.
     */
    @Nullable
    Caller resolve(HttpRequest request, @Nullable Principal principal);
}
