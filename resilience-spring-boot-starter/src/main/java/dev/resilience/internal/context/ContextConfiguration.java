package dev.resilience.internal.context;

import dev.resilience.aop.GuardAdvisor;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.OverloadControl;
import io.micrometer.context.ContextRegistry;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.concurrent.ScheduledFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Role;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.Async;

/** The beans that let a deadline follow its work to other threads. */
@Configuration(proxyBeanMethods = false)
public final class ContextConfiguration {
    /** Boot gives it to the executors that it builds. A scheduled task is never part of the call that scheduled it. */
    @Bean
    @Fallback
    TaskDecorator resilienceTaskDecorator() {
        return task -> task instanceof ScheduledFuture ? task : ContextPropagation.inThisCall(task);
    }

    @Bean
    static TaskExecutors resilienceTaskExecutors() {
        return new TaskExecutors();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AsyncVoidAdvisor resilienceAsyncVoidAdvisor() {
        ContextPropagation.registerAccessors(ContextRegistry.getInstance());
        return new AsyncVoidAdvisor();
    }

    /**
     * Nobody can wait for an {@code @Async void} method, so it inherits no deadline, and is background work under
     * overload.
     */
    static final class AsyncVoidAdvisor extends StaticMethodMatcherPointcutAdvisor {
        AsyncVoidAdvisor() {
            super((MethodInterceptor) invocation -> {
                Call call = CurrentCall.get();
                Call task = call == null ? null : call.forkWithoutDeadline();
                if (task != null) {
                    task.attach(new OverloadControl.Background());
                }
                CurrentCall.set(task);
                try {
                    return invocation.proceed();
                } finally {
                    CurrentCall.set(call);
                }
            });
            setOrder(GuardAdvisor.ORDER - 1);
            setClassFilter(type ->
                    !Modifier.isFinal(type.getModifiers()) && !type.getName().startsWith("org.springframework."));
        }

        @Override
        public boolean matches(Method method, Class<?> type) {
            if (method.getReturnType() != void.class || method.getDeclaringClass() == Object.class) {
                return false;
            }
            return AnnotatedElementUtils.hasAnnotation(AopUtils.getMostSpecificMethod(method, type), Async.class)
                    || AnnotatedElementUtils.hasAnnotation(type, Async.class);
        }
    }
}
