package dev.resilience.internal.methods;

import dev.resilience.internal.kotlin.Flows;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.kotlin.SuspendFunction;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;

/** Runs advice around a method, and ends in {@link #invokeTarget}, which knows how to start guarded coroutines. */
final class CoroutineInvocation extends ReflectiveMethodInvocation {
    CoroutineInvocation(MethodInvocation original, Class<?> type, List<Object> advice) {
        super(
                ((ProxyMethodInvocation) original).getProxy(),
                original.getThis(),
                original.getMethod(),
                original.getArguments().clone(),
                type,
                advice);
    }

    /** Runs the advice that follows the guards. Spring has no way to change how its own invocation ends. */
    static @Nullable Object proceedAfterGuards(MethodInvocation invocation, AdviceChain chain) throws Throwable {
        Class<?> type = Objects.requireNonNull(invocation.getThis()).getClass();
        List<Object> all =
                chain.of((Advised) ((ProxyMethodInvocation) invocation).getProxy(), invocation.getMethod(), type);
        int next = 0;
        while (next < all.size() && !(all.get(next) instanceof GuardInterceptor)) {
            next++;
        }
        List<Object> rest = all.subList(Math.min(next + 1, all.size()), all.size());
        return ExposeInvocationInterceptor.INSTANCE.invoke(new CoroutineInvocation(invocation, type, rest));
    }

    /** Calls a method of any kind, and returns its result in the form that advice expects. */
    static @Nullable Object invokeTarget(@Nullable Object target, Method method, @Nullable Object[] arguments)
            throws Throwable {
        if (!Libraries.HAS_COROUTINES) {
            return AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
        }
        if (KotlinDetector.isSuspendingFunction(method)) {
            return SuspendFunction.of(method).call(target, arguments);
        }
        Object result = AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
        return method.getReturnType().getName().equals(Signatures.FLOW) ? Flows.keepInCall(result) : result;
    }

    @Override
    protected @Nullable Object invokeJoinpoint() throws Throwable {
        return invokeTarget(target, method, arguments);
    }
}
