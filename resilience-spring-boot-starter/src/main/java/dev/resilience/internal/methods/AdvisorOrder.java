package dev.resilience.internal.methods;

import dev.resilience.aop.GuardAdvisor;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;

/**
 * Keeps the guards inside method security and their attempts outside transactions, whatever orders the application has
 * given those advisors. The order of the application's own advisors stays as it is.
 */
final class AdvisorOrder implements SmartInstantiationAwareBeanPostProcessor {
    private static final List<String> SECURITY = List.of("org.springframework.security.", "org.apache.shiro.");

    private static final List<String> TRANSACTIONS = List.of(
            "org.springframework.transaction.interceptor.",
            "com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor");

    /** Whether this is an advice or an exception of a security library. */
    static boolean belongsToSecurity(Object candidate) {
        return isFrom(candidate, SECURITY);
    }

    static boolean beginsTransactions(Object advice) {
        return isFrom(advice, TRANSACTIONS);
    }

    private static boolean isFrom(Object candidate, List<String> prefixes) {
        for (Class<?> type = candidate.getClass(); type != null; type = type.getSuperclass()) {
            if (prefixes.stream().anyMatch(type.getName()::startsWith)) {
                return true;
            }
        }
        return false;
    }

    /** A bean in a circular reference gets its proxy here, instead of after its initialization. */
    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        return postProcessAfterInitialization(bean, name);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy && GuardInterceptor.advises(proxy) && !proxy.isFrozen()) {
            arrange(proxy);
        }
        return bean;
    }

    private static void arrange(Advised proxy) {
        int position = positions(proxy, GuardAdvisor.class::isInstance).min().orElseThrow();
        GuardAdvisor guards = (GuardAdvisor) proxy.getAdvisors()[position];
        int security = positions(proxy, each -> belongsToSecurity(each.getAdvice()))
                .max()
                .orElse(-1);
        if (security > position) {
            proxy.removeAdvisor(position);
            proxy.addAdvisor(security, guards);
            position = security;
        }
        int transaction = positions(proxy, each -> beginsTransactions(each.getAdvice()))
                .min()
                .orElse(position);
        if (transaction < position && lacks(proxy, each -> each.getAdvice() instanceof GuardsAroundTransaction)) {
            proxy.addAdvisor(
                    transaction,
                    new DefaultPointcutAdvisor(guards.getPointcut(), new GuardsAroundTransaction(proxy, guards)));
        }
        int async =
                positions(proxy, AsyncAnnotationAdvisor.class::isInstance).min().orElse(-1);
        if (async >= 0 && lacks(proxy, AsyncCallers.class::isInstance)) {
            proxy.addAdvisor(async, new AsyncCallers((AsyncAnnotationAdvisor) proxy.getAdvisors()[async], guards));
        }
        if (SuspendedCallers.areNeededBy(proxy) && lacks(proxy, SuspendedCallers.class::isInstance)) {
            proxy.addAdvisor(0, new SuspendedCallers(proxy, guards));
        }
    }

    private static boolean lacks(Advised proxy, Predicate<Advisor> test) {
        return Stream.of(proxy.getAdvisors()).noneMatch(test);
    }

    private static IntStream positions(Advised proxy, Predicate<Advisor> test) {
        Advisor[] advisors = proxy.getAdvisors();
        return IntStream.range(0, advisors.length).filter(i -> test.test(advisors[i]));
    }
}
