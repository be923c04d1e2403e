package dev.resilience.internal.cache;

import java.lang.reflect.Method;
import java.util.function.Supplier;
import javax.cache.annotation.CacheResult;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.jcache.interceptor.JCacheInterceptor;
import org.springframework.cache.jcache.interceptor.JCacheOperation;

/**
 * Replaces Spring's interceptor for JCache's annotations, so that {@code @CacheResult} does not store a degraded
 * result. The other annotations store no result at all.
 */
@SuppressWarnings("serial") // Like its superclass, it is never serialized in practice.
final class DegradationAwareJCacheInterceptor extends JCacheInterceptor implements SmartInitializingSingleton {
    /**
     * Carries a result past the code that would store it. Spring does not mistake it for an exception of the method.
     */
    private static final class DegradedResultException extends RuntimeException {
        final transient @Nullable Object result;

        DegradedResultException(@Nullable Object result) {
            super(null, null, false, false);
            this.result = result;
        }
    }

    private final Supplier<Computation.Services> services;
    private volatile boolean started;

    private DegradationAwareJCacheInterceptor(JCacheInterceptor original, Supplier<Computation.Services> services) {
        super(original::getErrorHandler);
        this.services = services;
        setCacheOperationSource(original.getCacheOperationSource());
        afterPropertiesSet();
    }

    /** The signature uses Object so that the caller can be loaded without Spring's JCache support. */
    static Object inPlaceOf(Object original, Supplier<Computation.Services> services) {
        return new DegradationAwareJCacheInterceptor((JCacheInterceptor) original, services);
    }

    @Override
    public void afterSingletonsInstantiated() {
        started = true;
    }

    @Override
    protected @Nullable Object execute(
            CacheOperationInvoker invoker, Object target, Method method, @Nullable Object[] args) {
        JCacheOperation<?> operation =
                getCacheOperationSource().getCacheOperation(method, AopProxyUtils.ultimateTargetClass(target));
        if (operation == null || !(operation.getCacheAnnotation() instanceof CacheResult)) {
            return super.execute(invoker, target, method, args);
        }
        if (!started) { // The engine's creation may be waiting for the calling bean.
            return invoker.invoke();
        }
        try {
            return super.execute(() -> unlessDegraded(invoker, target, method), target, method, args);
        } catch (DegradedResultException withheld) {
            return withheld.result;
        }
    }

    private @Nullable Object unlessDegraded(CacheOperationInvoker invoker, Object target, Method method) {
        Computation computation = new Computation(services.get(), target, method);
        Object result = computation.run(invoker::invoke);
        if (computation.withholds(result)) {
            throw new DegradedResultException(result);
        }
        return result;
    }
}
