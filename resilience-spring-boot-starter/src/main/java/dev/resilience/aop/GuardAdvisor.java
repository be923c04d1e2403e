package dev.resilience.aop;

import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.core.Ordered;

/**
 * The Spring advisor behind all the annotations. Order an aspect of your own against {@link #ORDER}.
 *
 * <p>The guards' guarantees do not depend on the orders that you give to the advisors of Spring Security, Shiro and
 * transactions. Even with {@code @EnableTransactionManagement(order = 0)}, a failure that a fallback hides is rolled
 * back. An unauthorized caller never gets a fallback or a stale value.
 */
public final class GuardAdvisor implements PointcutAdvisor, Ordered {
    /**
     * The advisor's order. It puts the guards inside {@code @Async} and method security, and outside {@code @Cacheable}
     * and {@code @Transactional}. An aspect with a lower value runs outside the guards, and one with a higher value
     * runs inside them, once for each attempt.
     */
    public static final int ORDER = 10_000;

    private final Pointcut pointcut;
    private final Advice advice;

    /** Not for applications: the starter declares the only bean of this class. */
    public GuardAdvisor(Pointcut pointcut, Advice advice) {
        this.pointcut = pointcut;
        this.advice = advice;
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return advice;
    }

    @Override
    public int getOrder() {
        return ORDER;
    }
}
