package dev.resilience.security;

import org.jspecify.annotations.Nullable;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.StringUtils;

/** The user of the current thread, and the exceptions that turn a user away. */
public final class Users {
    private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

    private Users() {}

    public static @Nullable String current() {
        return nameOf(SecurityContextHolder.getContext().getAuthentication());
    }

    /** A user with no name cannot be told from others, and so counts as unknown. */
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
