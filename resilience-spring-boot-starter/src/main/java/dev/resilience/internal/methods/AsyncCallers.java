package dev.resilience.internal.methods;

import dev.resilience.aop.GuardAdvisor;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;

/**
 * Links the future that {@code @Async} gives its caller to the guards, which run inside the executor's task. Spring
 * completes that future only when the task ends, and does not tell the task about a cancellation.
 */
final class AsyncCallers extends StaticMethodMatcherPointcutAdvisor {
    private static final String LINK = AsyncCallers.class.getName();

    /** A fallback or stale value must not bypass these checks, so it reaches the caller only when the task ends. */
    private static final Set<String> RESULT_CHECKS = Set.of(
            "org.springframework.security.access.prepost.PostAuthorize",
            "org.springframework.security.access.prepost.PostFilter",
            "org.springframework.security.authorization.method.AuthorizeReturnObject");

    private final AsyncAnnotationAdvisor async;
    private final GuardAdvisor guards;

    /** It must come just before the {@code async} advisor. */
    AsyncCallers(AsyncAnnotationAdvisor async, GuardAdvisor guards) {
        super((MethodInterceptor)
                invocation -> link(invocation, ((GuardInterceptor) guards.getAdvice()).guardedMethodOf(invocation)));
        this.async = async;
        this.guards = guards;
    }

    @Override
    public boolean matches(Method method, Class<?> type) {
        return method.getReturnType() == CompletableFuture.class
                && async.getPointcut().getMethodMatcher().matches(method, type)
                && guards.getPointcut().getMethodMatcher().matches(method, type);
    }

    /** The future that stands for the caller's, or null if the method is not {@code @Async}. */
    @SuppressWarnings("unchecked") // link() put it there.
    static @Nullable CompletableFuture<@Nullable Object> futureOf(MethodInvocation invocation) {
        return invocation instanceof ProxyMethodInvocation proxied
                ? (CompletableFuture<@Nullable Object>) proxied.getUserAttribute(LINK)
                : null;
    }

    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // The value is the method's own, or its fallback's.
    private static @Nullable Object link(MethodInvocation invocation, GuardedMethod guarded) throws Throwable {
        CompletableFuture<@Nullable Object> link = new CompletableFuture<>();
        ((ProxyMethodInvocation) invocation).setUserAttribute(LINK, link);
        CompletableFuture<@Nullable Object> callersFuture = (CompletableFuture<@Nullable Object>) invocation.proceed();
        if (callersFuture == null) {
            return null;
        }
        callersFuture.whenComplete((value, error) -> {
            if (callersFuture.isCancelled()) {
                link.cancel(false);
            }
        });
        link.whenComplete((value, error) -> {
            if (error != null) {
                callersFuture.completeExceptionally(new CompletionException(error)); // As Spring wraps it.
            } else if (!guarded.hasAnnotation(RESULT_CHECKS)) {
                callersFuture.complete(value);
            }
        });
        return callersFuture;
    }
}
