package dev.resilience.internal.methods;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.kotlin.Coroutines;
import dev.resilience.internal.methods.FallbackMethods.Candidate;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Chooses the fallback method that matches a call's failure, and calls it. */
final class Fallbacks implements Function<Call, @Nullable Work> {

    private final GuardedMethod guarded;
    private final ConfigurableListableBeanFactory beans;
    private final @Nullable String beanName;
    private final Class<?> beanClass;

    /** The bean's class, unless that is a proxy's. An instance of it is called directly. */
    private final @Nullable Class<?> plainClass;

    private final List<Candidate> candidates;

    Fallbacks(GuardedMethod guarded, String reference, ConfigurableListableBeanFactory beans) {
        FallbackMethods methods = new FallbackMethods(guarded, reference, beans);
        this.guarded = guarded;
        this.beans = beans;
        this.beanName = methods.beanName;
        this.beanClass = methods.beanClass;
        this.plainClass =
                Proxy.isProxyClass(beanClass) || SpringProxy.class.isAssignableFrom(beanClass) ? null : beanClass;
        this.candidates = methods.candidates;
    }

    /**
     * A fallback for a specific exception type, even one that matches only a cause, is preferred to a catch-all
     * fallback.
     */
    @Override
    public @Nullable Work apply(Call call) {
        List<Throwable> chain = Causes.chain(call.cause());
        Work specific = choose(call, chain, false);
        return specific != null ? specific : choose(call, chain, true);
    }

    private @Nullable Work choose(Call call, List<Throwable> chain, boolean catchAll) {
        for (Throwable error : chain) {
            for (Candidate candidate : candidates) {
                Class<?> handled = candidate.handles();
                if (candidate.isCatchAll() == catchAll
                        && (handled == null || handled.isInstance(error))
                        && !wouldRepeat(candidate, call)) {
                    return failed -> invoke(candidate, failed, error);
                }
            }
        }
        return null;
    }

    /**
     * A fallback bean that implements the guarded interface inherits the annotation that names it. It must not be
     * called as its own fallback.
     */
    @SuppressWarnings("ReferenceEquality") // Two different beans may be equal by their own equals.
    private boolean wouldRepeat(Candidate candidate, Call call) {
        if (beanName == null || !candidate.method().equals(guarded.method)) {
            return false;
        }
        Object layer = beans.getBean(beanName);
        while (layer != null && layer != call.target()) {
            layer = AopProxyUtils.getSingletonTarget(layer);
        }
        return layer != null;
    }

    private @Nullable Object invoke(Candidate candidate, Call call, Throwable error) throws Throwable {
        @Nullable
        Object[] arguments = Arrays.copyOf(call.arguments(), candidate.method().getParameterCount());
        candidate.boxes().forEach((index, valueClass) -> arguments[index] = valueClass.box(arguments[index]));
        int count = candidate.parameters();
        if (candidate.handles() != null) {
            arguments[count - 1] = error;
        }
        if (count < arguments.length) {
            return Coroutines.suspendingFallback(
                    continuation -> {
                        arguments[count] = continuation;
                        return invokeOnBean(candidate, call, arguments);
                    },
                    guarded.shape.isStream());
        }
        return guarded.shape == ReturnShape.SUSPEND
                ? Coroutines.plainFallback(failed -> invokeOnBean(candidate, failed, arguments), call)
                : invokeOnBean(candidate, call, arguments);
    }

    private @Nullable Object invokeOnBean(Candidate candidate, Call call, @Nullable Object[] arguments)
            throws Throwable {
        Object bean = beanName == null ? call.target() : beans.getBean(beanName);
        Method method = candidate.method();
        if (bean != null && bean.getClass() == plainClass) {
            return CoroutineInvocation.invokeTarget(bean, method, arguments);
        }
        if (beanName == null && bean != null && DefaultMethods.isOwnedByInterface(bean, method)) {
            return DefaultMethods.invoke(bean, method, arguments);
        }
        if (AopUtils.isJdkDynamicProxy(bean)) {
            method = ClassUtils.getInterfaceMethodIfPossible(method, beanClass);
        }
        // Another bean is called through its proxy if possible. A method that the proxy cannot intercept is called on
        // the target, because the proxy's own fields are not initialized.
        boolean bypass = ((method.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL)) != 0
                        && !method.getDeclaringClass().isInterface())
                || !method.getDeclaringClass().isInstance(bean);
        while (bypass && bean instanceof Advised advised) {
            bean = advised.getTargetSource().getTarget();
        }
        return FallbackInvocation.invoke(guarded, bean, method, arguments);
    }
}
