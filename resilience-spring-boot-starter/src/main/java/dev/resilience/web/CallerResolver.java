package dev.resilience.web;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;

/**
 * Identifies the caller of a request where Spring Security's user and {@code resilience.http.tenant} cannot. Declare
 * one as a bean. Allow lists and tiers rely on its answer, so it must not return an identity that the caller only
 * claims to have.
 *
 * <p>On the servlet stack it runs on the request's thread after all filters, and after the application's {@code
 * HandlerInterceptor}s, so it can read a ThreadLocal or request attribute that they set. Under WebFlux, and for the
 * actuator, it runs on another thread. It must be thread-safe, and may be called more than once for a request. It is
 * never called for a health probe.
 *
 * <p>If it throws, the request fails. Under WebFlux it has a pool of 10 threads for each core, and beyond 10,000
 * waiting requests a request fails at once. For the actuator it has 16 threads, and is asked only for a change of
 * settings, or if a rule, a canary or the deny list applies. Such a request continues without its answer after at most
 * 500 ms. On these threads it sees the ThreadLocals that are registered with Micrometer's context propagation.
 *
 * <p>On Spring MVC, the limits, lists and canaries that need a user apply once: before the interceptors if the caller
 * is already known, and otherwise just before the handler. In the second case, a request that an interceptor answers is
 * subject only to the rules that need no login. An exception from the resolver counts only after the interceptors.
 * Under overload, features and connection pools rank a call by the user that the resolver returns, while a route ranks
 * by address, because it is admitted before any login.
 */
@FunctionalInterface
public interface CallerResolver {
    /**
     * The identity of a caller.
     *
     * @param user the user's name, or null if unknown. It is used only if Spring Security gives none
     * @param tenant the tenant's id, or null if unknown. It is used only if the {@code tenant} setting gives none
     */
    record Caller(@Nullable String user, @Nullable String tenant) {}

    /**
     * Returns the caller of this request, or null if the caller is unknown.
     *
     * @param principal Spring Security's {@code Authentication}, or else the principal of the servlet request or the
     *     exchange. It is null for an anonymous caller
     */
    @Nullable
    Caller resolve(HttpRequest request, @Nullable Principal principal);
}
