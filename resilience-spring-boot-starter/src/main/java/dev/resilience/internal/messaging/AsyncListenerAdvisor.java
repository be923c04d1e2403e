package dev.resilience.internal.messaging;

import dev.resilience.aop.GuardAdvisor;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.context.Publishers;
import dev.resilience.internal.kotlin.Coroutines;
import dev.resilience.internal.kotlin.SuspendFunction;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Tracks a listener that returns a future or a {@code Mono} until that completes, which the container's hooks cannot
 * see. It also puts the delivery in the {@code Mono}'s context, and tracks an {@code @Async void} listener on its
 * executor.
 */
final class AsyncListenerAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private static final String MONO = "reactor.core.publisher.Mono";
    private static final Set<String> LISTENER_ANNOTATIONS = Set.of(
            "org.springframework.kafka.annotation.KafkaListener",
            "org.springframework.kafka.annotation.KafkaHandler",
            "org.springframework.amqp.rabbit.annotation.RabbitListener",
            "org.springframework.amqp.rabbit.annotation.RabbitHandler");

    AsyncListenerAdvisor(Supplier<Deliveries> deliveries) {
        super((MethodInterceptor) invocation -> track(invocation, deliveries));
        setOrder(GuardAdvisor.ORDER - 2);
        boolean hasListeners = LISTENER_ANNOTATIONS.stream().anyMatch(Libraries::isPresent);
        setClassFilter(type -> hasListeners);
    }

    @Override
    public boolean matches(Method method, Class<?> type) {
        return (method.getReturnType() == CompletableFuture.class || returnsMono(method) || isAsyncVoid(method, type))
                && isListener(method)
                && canProxy(ClassUtils.getUserClass(type));
    }

    /** Spring passes the result of a suspending function to advice as a {@code Mono}. */
    private static boolean returnsMono(Method method) {
        return method.getReturnType().getName().equals(MONO)
                || (Libraries.HAS_COROUTINES
                        && KotlinDetector.isSuspendingFunction(method)
                        && !SuspendFunction.of(method).returnsFlow());
    }

    private static boolean isAsyncVoid(Method method, Class<?> type) {
        return method.getReturnType() == void.class
                && isListener(method)
                && (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                        || AnnotatedElementUtils.hasAnnotation(type, Async.class));
    }

    private static boolean isListener(Method method) {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        return LISTENER_ANNOTATIONS.stream().anyMatch(annotations::isPresent);
    }

    /** A listener method that a proxy cannot override would run on the proxy's empty fields. */
    private static boolean canProxy(Class<?> type) {
        return !Modifier.isFinal(type.getModifiers())
                && Stream.of(ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
                        .filter(method -> (method.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL)) != 0)
                        .noneMatch(AsyncListenerAdvisor::isListener);
    }

    private static @Nullable Object track(MethodInvocation invocation, Supplier<Deliveries> deliveries)
            throws Throwable {
        Call outer = CurrentCall.get();
        if (invocation.getMethod().getReturnType() == void.class) {
            Delivery delivery = outer == null ? null : outer.attached(Delivery.class);
            return delivery == null || delivery.isOnConsumerThread()
                    ? invocation.proceed()
                    : delivery.runOnExecutor(invocation);
        }
        if (outer == null || !Deliveries.isListenerCall(outer) || !isOnConsumerThread(outer)) {
            return invocation.proceed();
        }
        Work listener = call ->
                ExposeInvocationInterceptor.INSTANCE.invoke(((ProxyMethodInvocation) invocation).invocableClone());
        Object result = invocation.getMethod().getReturnType() == CompletableFuture.class
                ? deliveries.get().listenerCall().runAsync(listener)
                : Publishers.mono(deliveries.get()::listenerCall, listener);
        return KotlinDetector.isSuspendingFunction(invocation.getMethod()) ? Coroutines.inThisCall(result) : result;
    }

    private static boolean isOnConsumerThread(Call call) {
        Delivery delivery = call.attached(Delivery.class);
        return delivery != null && delivery.isOnConsumerThread();
    }
}
