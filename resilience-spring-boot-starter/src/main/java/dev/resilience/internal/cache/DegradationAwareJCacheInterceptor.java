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
 * Takes the place of Spring's interceptor for JCache's annotations, so that {@code @CacheResult} stores no result for
 * which a feature gave way. The other annotations store no result at all.
 */
@SuppressWarnings("serial") // Spring's own is never serialized in practice.
final class DegradationAwareJCacheInterceptor extends JCacheInterceptor implements SmartInitializingSingleton {
    /** Carries a result past the code that would store it. Spring does not take it for the method's own exception. */
    private static final class DegradedResultException extends RuntimeException {
        final transient @Nullable Object result;

        DegradedResultException(@Nullable Object result) {
            super(null, null, false, false);
            this.result = result;
        }
    }

    private final Supplier<Computation.Environment> environment;
    private volatile boolean started;

    private DegradationAwareJCacheInterceptor(
            JCacheInterceptor original, Supplier<Computation.Environment> environment) {
        super(original::getErrorHandler);
        this.environment = environment;
        setCacheOperationSource(original.getCacheOperationSource());
        afterPropertiesSet();
    }

    /** Its signature names no type of JCache's support, which the caller must be able to do without. */
    static Object inPlaceOf(Object original, Supplier<Computation.Environment> environment) {
        return new DegradationAwareJCacheInterceptor((JCacheInterceptor) original, environment);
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
        if (!started) { // The registry may be waiting for the calling bean.
            return invoker.invoke();
        }
        try {
            return super.execute(() -> unlessDegraded(invoker, target), target, method, args);
        } catch (DegradedResultException withheld) {
            return withheld.result;
        }
    }

    private @Nullable Object unlessDegraded(CacheOperationInvoker invoker, Object target) {
        Computation computation = new Computation(environment.get(), target.getClass());
        Object result = computation.run(invoker::invoke);
        if (computation.isDegraded()) {
            throw new DegradedResultException(result);
        }
        return result;
    }
}
