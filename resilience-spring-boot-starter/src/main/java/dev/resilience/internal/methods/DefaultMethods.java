package dev.resilience.internal.methods;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;

/**
 * Calls a default method of a generated client directly. Through the client, the call would pass through Feign's
 * circuit breaker, and Spring's HTTP service clients cannot make it at all if the interface is not public.
 */
final class DefaultMethods {
    private DefaultMethods() {}

    /** Whether no class behind this object can have overridden the method. */
    static boolean isOwnedByInterface(Object bean, Method method) {
        return method.isDefault()
                && Proxy.isProxyClass(bean.getClass())
                && AopProxyUtils.getSingletonTarget(bean) == null;
    }

    static @Nullable Object invoke(Object bean, Method method, @Nullable Object[] arguments) throws Throwable {
        Class<?> type = method.getDeclaringClass();
        return MethodHandles.privateLookupIn(type, MethodHandles.lookup())
                .unreflectSpecial(method, type)
                .asFixedArity()
                .bindTo(bean)
                .invokeWithArguments(arguments);
    }
}
