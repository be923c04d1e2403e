package dev.resilience.internal.messaging;

import dev.resilience.internal.support.PrivateField;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;

/** Makes each call of a Kafka listener a {@link Delivery}. */
final class KafkaContainers extends ContainerAdapter {
    private final PrivateField<ContainerCustomizer<?, ?, ?>> factoryCustomizer =
            field(AbstractKafkaListenerContainerFactory.class, "containerCustomizer", ContainerCustomizer.class);
    private final PrivateField<ConsumerFactory<?, ?>> consumerFactory =
            field(AbstractMessageListenerContainer.class, "consumerFactory", ConsumerFactory.class);
    private final PrivateField<Lock> lifecycleLock =
            field(AbstractMessageListenerContainer.class, "lifecycleLock", Lock.class);
    private final Supplier<Deliveries> deliveries;

    KafkaContainers(ListableBeanFactory beans, Supplier<Deliveries> deliveries) {
        super(
                beans,
                List.of(
                        KafkaListenerEndpointRegistry.class,
                        AbstractKafkaListenerContainerFactory.class,
                        AbstractMessageListenerContainer.class));
        this.deliveries = deliveries;
    }

    @Override
    protected void adapt(Object bean) {
        if (bean instanceof KafkaListenerEndpointRegistry registry) {
            registry.getListenerContainers().forEach(this::adapt);
        } else if (bean instanceof AbstractKafkaListenerContainerFactory<?, ?, ?> factory) {
            adaptFactory(factory);
        } else if (bean instanceof AbstractMessageListenerContainer<?, ?> container) {
            adaptContainer(container);
        }
    }

    @SuppressWarnings("unchecked")
    private <K, V, C extends AbstractMessageListenerContainer<K, V>> void adaptFactory(
            AbstractKafkaListenerContainerFactory<C, K, V> factory) {
        ContainerCustomizer<K, V, C> existing = (ContainerCustomizer<K, V, C>) factoryCustomizer.read(factory);
        factory.setContainerCustomizer(container -> {
            if (existing != null) {
                existing.configure(container);
            }
            adaptContainer(container);
        });
    }

    private void adaptContainer(AbstractMessageListenerContainer<?, ?> container) {
        if (container.getContainerProperties().getMessageListener() == null) {
            adaptAtStart(container);
        } else {
            adaptNow(container);
        }
    }

    /**
     * The caller of {@code createContainer} sets the listener and the handlers afterwards, and Spring has no hook
     * between that and the start. But a starting container takes its lifecycle lock before it reads them, so this uses
     * the lock as a hook.
     */
    private void adaptAtStart(AbstractMessageListenerContainer<?, ?> container) {
        lifecycleLock.write(container, new ReentrantLock() {
            @Override
            public void lock() {
                super.lock();
                try {
                    if (!container.isRunning()) {
                        adaptNow(container);
                    }
                } catch (RuntimeException e) {
                    unlock();
                    throw e;
                }
            }
        });
    }

    @SuppressWarnings("unchecked")
    private <K, V> void adaptNow(AbstractMessageListenerContainer<K, V> container) {
        ContainerProperties properties = container.getContainerProperties();
        Object listener = properties.getMessageListener();
        if (listener == null) {
            return;
        }
        KafkaConsumers consumers = new KafkaConsumers(
                container, Objects.requireNonNull(consumerFactory.read(container)), deliveries.get());
        if (!(listener instanceof KafkaListeners.Adapted)) {
            // The listener has the application's advice already, and Spring would put it around the wrapper too.
            properties.setAdviceChain();
            container.setupMessageListener(KafkaListeners.adapt(listener, consumers));
        }
        CommonErrorHandler handler = errorHandler(container, consumers);
        if (handler != null) {
            container.setCommonErrorHandler((CommonErrorHandler) KafkaErrorHandlers.adapt(handler, consumers));
        }
        if (consumers.isTransacted()) {
            container.setAfterRollbackProcessor((AfterRollbackProcessor<K, V>)
                    KafkaErrorHandlers.adapt(container.getAfterRollbackProcessor(), consumers));
        }
    }

    /** The handler that the container would use. */
    private static @Nullable CommonErrorHandler errorHandler(
            AbstractMessageListenerContainer<?, ?> container, KafkaConsumers consumers) {
        CommonErrorHandler existing = container.getCommonErrorHandler();
        return existing != null || consumers.isTransacted() ? existing : new DefaultErrorHandler();
    }
}
