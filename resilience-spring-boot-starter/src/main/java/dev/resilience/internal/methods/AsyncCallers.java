package dev.resilience.internal.methods;

import dev.resilience.aop.GuardAdvisor;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;

/**
 * Links the future that {@code @Async} gives its caller to the guards, which run inside the executor's task. Spring
 * completes that future only when the task ends, and does not tell the task of a cancel.
 */
final class AsyncCallers extends StaticMethodMatcherPointcutAdvisor {
    private static final String LINK = AsyncCallers.class.getName();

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
        CompletableFuture<@Nullable Object> callers = (CompletableFuture<@Nullable Object>) invocation.proceed();
        if (callers == null) {
            return null;
        }
        callers.whenComplete((value, error) -> {
            if (callers.isCancelled()) {
                link.cancel(false);
            }
        });
        link.whenComplete((value, error) -> {
            if (error != null) {
                callers.completeExceptionally(new CompletionException(error)); // As Spring wraps it.
            } else if (!hasResultCheck(guarded)) {
                callers.complete(value);
            }
        });
        return callers;
    }

    /** A fallback or stale value must not pass such a check by, so it waits for the task to carry it there. */
    private static boolean hasResultCheck(GuardedMethod guarded) {
        return Stream.of(guarded.method, guarded.type)
                .map(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY))
                .anyMatch(annotations -> RESULT_CHECKS.stream().anyMatch(annotations::isPresent));
    }
}
