package dev.resilience.internal.messaging;

import dev.resilience.core.spi.Causes;
import dev.resilience.internal.support.PrivateField;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.amqp.rabbit.config.AbstractRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.ContainerCustomizer;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ErrorHandler;

/** Makes each call of a RabbitMQ listener a {@link Delivery}, in simple and direct containers alike. */
final class RabbitContainers extends ContainerAdapter {
    private final PrivateField<Object> factoryCustomizer =
            field(AbstractRabbitListenerContainerFactory.class, "containerCustomizer", Object.class);
    private final PrivateField<Advice[]> adviceChain =
            field(AbstractMessageListenerContainer.class, "adviceChain", Advice[].class);
    private final PrivateField<ErrorHandler> errorHandler =
            field(AbstractMessageListenerContainer.class, "errorHandler", ErrorHandler.class);
    private final Supplier<Deliveries> deliveries;

    RabbitContainers(ListableBeanFactory beans, Supplier<Deliveries> deliveries) {
        super(
                beans,
                List.of(
                        RabbitListenerEndpointRegistry.class,
                        AbstractRabbitListenerContainerFactory.class,
                        AbstractMessageListenerContainer.class));
        this.deliveries = deliveries;
    }

    @Override
    protected void adapt(Object bean) {
        if (bean instanceof RabbitListenerEndpointRegistry registry) {
            // The elements' type is in another package in Spring AMQP 3, so it must not be named here.
            Collection<?> containers = registry.getListenerContainers();
            containers.forEach(this::adapt);
        } else if (bean instanceof AbstractRabbitListenerContainerFactory<?> factory) {
            adaptFactory(factory);
        } else if (bean instanceof AbstractMessageListenerContainer container && adaptContainer(container)) {
            // A container has read its advice by now, and reads it again when it starts after a stop.
            boolean wasRunning = container.isRunning();
            container.stop();
            if (wasRunning) {
                container.start();
            }
        }
    }

    /** The customizer is a proxy because its method has another parameter type in Spring AMQP 3 than in 4. */
    @SuppressWarnings("unchecked")
    private <C extends AbstractMessageListenerContainer> void adaptFactory(
            AbstractRabbitListenerContainerFactory<C> factory) {
        Object existing = factoryCustomizer.read(factory);
        MethodInterceptor customizer = invocation -> {
            if (invocation.getMethod().getDeclaringClass() == Object.class) {
                return invocation.getMethod().invoke(this, invocation.getArguments());
            }
            if (existing != null) {
                AopUtils.invokeJoinpointUsingReflection(existing, invocation.getMethod(), invocation.getArguments());
            }
            adaptContainer((AbstractMessageListenerContainer)
                    Objects.requireNonNull(invocation.getArguments()[0]));
            return null;
        };
        factory.setContainerCustomizer((ContainerCustomizer<C>) new ProxyFactory(ContainerCustomizer.class, customizer)
                .getProxy(getClass().getClassLoader()));
    }

    /** Returns false if it was adapted before. */
    private boolean adaptContainer(AbstractMessageListenerContainer container) {
        Advice[] chain = Objects.requireNonNull(adviceChain.read(container));
        if (Stream.of(chain).anyMatch(RabbitConsumers.class::isInstance)) {
            return false;
        }
        // This advice is outermost, so that a retry interceptor cannot reject a message that must be requeued.
        container.setAdviceChain(
                Stream.concat(Stream.of(new RabbitConsumers(container, deliveries.get())), Stream.of(chain))
                        .toArray(Advice[]::new));
        ErrorHandler existing = Objects.requireNonNull(errorHandler.read(container));
        container.setErrorHandler(error -> {
            if (Causes.find(error, WaitCancelledException.class) == null) {
                existing.handleError(error);
            }
        });
        return true;
    }
}
