package dev.resilience.internal.methods;

import dev.resilience.aop.GuardAdvisor;
import dev.resilience.internal.kotlin.Coroutines;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.kotlin.SuspendFunction;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ReflectionUtils;

/**
 * The first advisor of a proxy with guarded suspending functions. It {@linkplain Coroutines#await resumes their
 * callers}.
 */
final class SuspendedCallers extends StaticMethodMatcherPointcutAdvisor {
    private final GuardAdvisor guards;

    SuspendedCallers(Advised proxy, GuardAdvisor guards) {
        // Advice that was put in front later, and the guards that call a fallback, expect a publisher.
        super((MethodInterceptor) invocation ->
                invocation instanceof FallbackInvocation || !(proxy.getAdvisors()[0] instanceof SuspendedCallers)
                        ? invocation.proceed()
                        : Coroutines.await(invocation));
        this.guards = guards;
    }

    static boolean areNeededBy(Advised proxy) {
        Class<?> type = proxy.getTargetClass();
        return Libraries.HAS_COROUTINES
                && type != null
                && Stream.of(ReflectionUtils.getAllDeclaredMethods(type)).anyMatch(Signatures::isSuspending);
    }

    @Override
    public boolean matches(Method method, Class<?> type) {
        return KotlinDetector.isSuspendingFunction(method)
                && !SuspendFunction.of(method).returnsFlow()
                && guards.getPointcut().getMethodMatcher().matches(method, type);
    }
}
