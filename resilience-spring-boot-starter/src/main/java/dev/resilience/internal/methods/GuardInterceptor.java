package dev.resilience.internal.methods;

import dev.resilience.aop.GuardAdvisor;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.StaticMethodMatcherPointcut;

/**
 * The one aspect behind all the annotations. It is a plain interceptor, because an {@code @Around}
 * advice would bind its annotation by reflection on every call.
 *
 * <p>Each method is compiled once, at start-up, into a plan with its policies, parsed expressions and fallback. That is
 * also why every mistake is known before the first request.
 */
public final class GuardInterceptor implements MethodInterceptor {

    private final GuardedMethods methods;
    private final Supplier<GuardCompiler> compiler;
    private volatile boolean started;

    private final InvokedMethods invoked = new InvokedMethods();

    private final Pointcut pointcut = new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> type) {
            return find(method, type) != null;
        }
    };

    public GuardInterceptor(GuardedMethods methods, Supplier<GuardCompiler> compiler) {
        this.methods = methods;
        this.compiler = compiler;
    }

    static boolean advises(Advised proxy) {
        return Stream.of(proxy.getAdvisors()).anyMatch(GuardAdvisor.class::isInstance);
    }

    /**
     * Marks the end of start-up. From now on a new class, such as that of a lazy bean, is checked when its bean is
     * created.
     */
    public void started() {
        started = true;
    }

    private @Nullable GuardedMethod find(Method method, Class<?> type) {
        GuardedClass found = methods.classOf(type);
        if (started && !found.isCompiled()) {
            compiler.get().compile(found);
        }
        return found.find(method, type);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        return guardedMethodOf(invocation).invoke(invocation, null);
    }

    GuardedMethod guardedMethodOf(MethodInvocation invocation) {
        Object target = invocation.getThis();
        Class<?> type = target == null ? invocation.getMethod().getDeclaringClass() : target.getClass();
        GuardedMethod guarded = invoked.get(type, invocation.getMethod());
        if (guarded == null) {
            guarded = Objects.requireNonNull(find(invocation.getMethod(), type));
            if (!guarded.isCompiled()) { // Another bean calls it during start-up.
                compiler.get().compile(methods.classOf(type));
            }
            invoked.put(type, invocation.getMethod(), guarded);
        }
        return guarded;
    }

    public Pointcut pointcut() {
        return pointcut;
    }
}
