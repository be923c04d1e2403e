package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.TargetSource;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ReflectiveMethodInvocation;

/**
 * A call to a fallback through all the advice of its bean's proxy. It tells our own advice which method failed. A
 * ThreadLocal could not do that, because {@code @Async} advice switches threads.
 */
final class FallbackInvocation extends ReflectiveMethodInvocation {
    final GuardedMethod failed;

    private FallbackInvocation(
            GuardedMethod failed, Advised proxy, Object target, Method method, @Nullable Object[] arguments) {
        super(
                proxy,
                target,
                method,
                arguments,
                target.getClass(),
                failed.fallbacksAdvice.of(proxy, method, target.getClass()));
        this.failed = failed;
    }

    static @Nullable Object invoke(
            GuardedMethod failed, @Nullable Object bean, Method method, @Nullable Object[] arguments) throws Throwable {
        if (!(bean instanceof Advised proxy) || !mayReachGuards(proxy)) {
            return CoroutineInvocation.invokeTarget(bean, method, arguments);
        }
        TargetSource source = proxy.getTargetSource();
        Object target = Objects.requireNonNull(source.getTarget());
        try {
            return new FallbackInvocation(failed, proxy, target, method, arguments).proceed();
        } finally {
            source.releaseTarget(target);
        }
    }

    /** A scoped proxy finds its target, which may be our proxy, only when it is called. */
    private static boolean mayReachGuards(Advised proxy) {
        return GuardInterceptor.advises(proxy)
                || !proxy.getTargetSource().isStatic()
                || (AopProxyUtils.getSingletonTarget(proxy) instanceof Advised inner && mayReachGuards(inner));
    }

    @Override
    protected @Nullable Object invokeJoinpoint() throws Throwable {
        return invoke(failed, target, method, arguments);
    }
}
