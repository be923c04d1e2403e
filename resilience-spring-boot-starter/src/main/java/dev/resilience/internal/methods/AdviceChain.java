package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.DefaultAdvisorChainFactory;

/**
 * Looks up a proxy's advice for a method, and caches the last result. A look-up evaluates every pointcut, and Spring's
 * own cache is private.
 */
final class AdviceChain {
    private record Known(List<Advisor> advisors, Method method, Class<?> type, List<Object> advice) {}

    private volatile @Nullable Known last;

    List<Object> of(Advised proxy, Method method, Class<?> type) {
        List<Advisor> advisors = Arrays.asList(proxy.getAdvisors());
        Known known = last;
        if (known == null || known.type != type || !known.method.equals(method) || !known.advisors.equals(advisors)) {
            known = new Known(
                    advisors,
                    method,
                    type,
                    DefaultAdvisorChainFactory.INSTANCE.getInterceptorsAndDynamicInterceptionAdvice(
                            proxy, method, type));
            last = known;
        }
        return known.advice;
    }
}
