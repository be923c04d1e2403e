package dev.resilience.internal.security;

import dev.resilience.internal.support.GetterByName;
import java.security.Principal;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.StringUtils;

/** The user of the current thread, and the exceptions that deny a user access. */
public final class SecurityUsers {
    private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

    /** The kinds of token share no type, and each comes from an optional library. */
    private static final GetterByName CLAIMS = new GetterByName(getter -> true, "getClaims", "getAttributes");

    private SecurityUsers() {}

    public static @Nullable String current() {
        return nameOf(SecurityContextHolder.getContext().getAuthentication());
    }

    /** The current user's authentication, unless anonymous. */
    public static @Nullable Principal principal() {
        Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
        return nameOf(authentication) == null ? null : authentication;
    }

    /** Whether this is Spring Security's placeholder for a caller who has not logged in. */
    public static boolean isAnonymous(Principal principal) {
        return principal instanceof Authentication authentication && nameOf(authentication) == null;
    }

    /** A claim of a JWT, an OIDC user or an introspected token, if it is text or a number. */
    public static @Nullable String claim(Principal user, String name) {
        Object token = ((Authentication) user).getPrincipal();
        Object claims = token == null ? null : CLAIMS.read(token);
        Object claim = claims instanceof Map<?, ?> all ? all.get(name) : null;
        return claim instanceof String || claim instanceof Number ? claim.toString() : null;
    }

    /** A user with no name cannot be distinguished from others, and so counts as unknown. */
    static @Nullable String nameOf(@Nullable Authentication authentication) {
        return authentication != null
                        && TRUST.isAuthenticated(authentication)
                        && StringUtils.hasLength(authentication.getName())
                ? authentication.getName()
                : null;
    }

    /** An {@code AuthenticationServiceException} says that the user store failed, and nothing about the user. */
    public static boolean isDenial(Throwable error) {
        return error instanceof AccessDeniedException
                || (error instanceof AuthenticationException && !(error instanceof AuthenticationServiceException));
    }
}
