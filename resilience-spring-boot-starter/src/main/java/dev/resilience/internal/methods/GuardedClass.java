package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the scan of one bean class found. */
final class GuardedClass {
    static final GuardedClass UNGUARDED = new GuardedClass(List.of(), Map.of(), List.of());

    /** Every method that declares a guard, including those that cannot have one. */
    final List<GuardedMethod> declared;

    /** The methods that a proxy can intercept, by their most specific form. */
    final Map<Method, GuardedMethod> intercepted;

    final List<String> mistakes;
    private volatile boolean compiled;

    GuardedClass(List<GuardedMethod> declared, Map<Method, GuardedMethod> intercepted, List<String> mistakes) {
        this.declared = declared;
        this.intercepted = intercepted;
        this.mistakes = mistakes;
        this.compiled = declared.isEmpty();
    }

    /** The guarded method that a proxy's method leads to, or null. */
    @Nullable
    GuardedMethod find(Method method, Class<?> type) {
        return intercepted.isEmpty() ? null : intercepted.get(BeanMethods.mostSpecific(method, type));
    }

    boolean isCompiled() {
        return compiled;
    }

    void markCompiled() {
        compiled = true;
    }
}
