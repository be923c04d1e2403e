package dev.resilience.aop;

import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.core.Ordered;

/** The Spring advisor behind all the annotations. Order an aspect of your own against {@link #ORDER}. */
public final class GuardAdvisor implements PointcutAdvisor, Ordered {
    /** Inside {@code @Async} and method security; outside {@code @Cacheable} and {@code @Transactional}. */
    public static final int ORDER = 10_000;

    private final Pointcut pointcut;
    private final Advice advice;

    /** For the starter, which declares the one bean of this class. */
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
