package dev.resilience.internal.messaging;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** Tells a native image which fields the adapters read, and which proxies they make. */
final class MessagingHints implements RuntimeHintsRegistrar {
    private static final String KAFKA = "org.springframework.kafka.";
    private static final String RABBIT = "org.springframework.amqp.rabbit.";

    private static final List<List<String>> FIELDS = List.of(
            List.of(KAFKA + "config.AbstractKafkaListenerContainerFactory", "containerCustomizer"),
            List.of(KAFKA + "listener.AbstractMessageListenerContainer", "consumerFactory"),
            List.of(KAFKA + "listener.AbstractMessageListenerContainer", "lifecycleLock"),
            List.of(RABBIT + "config.AbstractRabbitListenerContainerFactory", "containerCustomizer"),
            List.of(RABBIT + "listener.AbstractMessageListenerContainer", "adviceChain"),
            List.of(RABBIT + "listener.AbstractMessageListenerContainer", "errorHandler"));

    private static final List<List<String>> PROXIES = List.of(
            List.of(KAFKA + "listener.CommonErrorHandler"),
            List.of(KAFKA + "listener.CommonErrorHandler", KAFKA + "listener.DeliveryAttemptAware"),
            List.of(KAFKA + "listener.AfterRollbackProcessor"),
            List.of(KAFKA + "listener.AfterRollbackProcessor", KAFKA + "listener.DeliveryAttemptAware"),
            List.of(RABBIT + "listener.AbstractMessageListenerContainer$ContainerDelegate"),
            List.of(RABBIT + "config.ContainerCustomizer"),
            List.of(RABBIT + "connection.ChannelProxy"));

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        FIELDS.forEach(field ->
                hints.reflection().registerTypeIfPresent(loader, field.get(0), type -> type.withField(field.get(1))));
        PROXIES.stream()
                .filter(names -> ClassUtils.isPresent(names.get(0), loader))
                .map(names -> names.stream().map(name -> ClassUtils.resolveClassName(name, loader)))
                .map(MessagingHints::withSpringsInterfaces)
                .forEach(hints.proxies()::registerJdkProxy);
    }

    private static Class<?>[] withSpringsInterfaces(Stream<? extends Class<?>> interfaces) {
        return AopProxyUtils.completeJdkProxyInterfaces(interfaces.toArray(Class<?>[]::new));
    }
}
