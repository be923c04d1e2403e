package dev.resilience.internal.methods;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Work;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** An attempt at a guarded method: the advice that follows the guards, and then the method. */
final class RestOfChain implements Work {
    private final MethodInvocation invocation;
    private final GuardedMethod method;

    /**
     * The thread that called the proxy, or null once that call has returned. It need not be volatile: another thread
     * never finds itself here, whichever value it reads.
     */
    private @Nullable Thread proxyThread = Thread.currentThread();

    RestOfChain(MethodInvocation invocation, GuardedMethod method) {
        this.invocation = invocation;
        this.method = method;
    }

    void leaveProxy() {
        proxyThread = null;
    }

    /** An invocation can proceed only once, so an attempt that may be repeated runs on a copy. */
    @Override
    public @Nullable Object run(Call call) throws Throwable {
        if (method.runsOnce && Thread.currentThread().equals(proxyThread)) {
            return invocation.proceed();
        }
        ProxyMethodInvocation original = (ProxyMethodInvocation) invocation;
        if (method.shape.isCoroutine() && original.getProxy() instanceof Advised) {
            return CoroutineInvocation.proceedAfterGuards(invocation, method.ownAdvice);
        }
        // Inner AspectJ advice reads its arguments from the invocation that is exposed on its thread.
        return ExposeInvocationInterceptor.INSTANCE.invoke(original.invocableClone());
    }
}
