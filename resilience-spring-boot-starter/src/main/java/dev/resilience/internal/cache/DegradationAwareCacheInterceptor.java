package dev.resilience.internal.cache;

import dev.resilience.internal.kotlin.Coroutines;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.core.KotlinDetector;

/**
 * Replaces Spring's interceptor, and gives each invocation its own views of the caches, which do not store a degraded
 * result. Every cache manager and resolver is reached through this class, so none has to be wrapped.
 */
@SuppressWarnings("serial") // Like its superclass, it is never serialized in practice.
final class DegradationAwareCacheInterceptor extends CacheInterceptor {

    /** Spring resolves an invocation's caches on the calling thread, and has no parameter to pass this in. */
    private static final ThreadLocal<@Nullable Computation> CURRENT = new ThreadLocal<>();

    private final Supplier<Computation.Services> services;
    private volatile boolean started;

    DegradationAwareCacheInterceptor(
            CacheInterceptor original, ConfigurableListableBeanFactory beans, Supplier<Computation.Services> services) {
        configure(original::getErrorHandler, original::getKeyGenerator, original::getCacheResolver, null);
        setCacheOperationSource(original.getCacheOperationSource());
        setBeanFactory(beans);
        this.services = services;
    }

    @Override
    public void afterSingletonsInstantiated() {
        super.afterSingletonsInstantiated();
        started = true;
    }

    /** The computation must follow a suspending function past its suspensions, where it may call a blocking feature. */
    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        boolean suspending = Libraries.HAS_COROUTINES && KotlinDetector.isSuspendingFunction(invocation.getMethod());
        return super.invoke(suspending ? Coroutines.keepInCall(invocation) : invocation);
    }

    @Override
    protected @Nullable Object execute(
            CacheOperationInvoker invoker, Object target, Method method, @Nullable Object[] args) {
        if (!started) { // Spring caches nothing yet, and the engine's creation may be waiting for the calling bean.
            return invoker.invoke();
        }
        Computation computation = new Computation(services.get(), target, method);
        CacheOperationInvoker watched = () -> {
            Object result = computation.run(invoker::invoke);
            return Libraries.HAS_REACTOR
                    ? ifReturnable(method, ReactiveComputations.subscribeInside(computation, result), result)
                    : result;
        };
        Computation outer = CURRENT.get();
        CURRENT.set(computation);
        try {
            Object result = super.execute(watched, target, method, args);
            return Libraries.HAS_REACTOR
                    ? ifReturnable(method, ReactiveComputations.propagateToSubscriber(computation, result), result)
                    : result;
        } finally {
            CURRENT.set(outer);
        }
    }

    /** A method that declares a subtype, such as {@code StateFlow}, cannot return a wrapper. */
    private static @Nullable Object ifReturnable(Method method, @Nullable Object wrapper, @Nullable Object result) {
        return method.getReturnType().isInstance(wrapper) ? wrapper : result;
    }

    @Override
    protected Collection<? extends Cache> getCaches(
            CacheOperationInvocationContext<CacheOperation> context, CacheResolver resolver) {
        Collection<? extends Cache> caches = super.getCaches(context, resolver);
        Computation computation = CURRENT.get();
        if (computation == null || context.getOperation() instanceof CacheEvictOperation) {
            return caches;
        }
        boolean updates = context.getOperation() instanceof CachePutOperation;
        boolean unwrapped = context.getMethod().getReturnType() == Optional.class; // Spring stores the content.
        Predicate<@Nullable Object> withholds =
                value -> computation.withholds(unwrapped ? Optional.ofNullable(value) : value);
        return caches.stream()
                .map(cache -> new DegradationAwareCache(cache, withholds, updates))
                .toList();
    }
}
