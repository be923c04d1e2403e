package dev.resilience.internal.messaging;

import dev.resilience.core.spi.Causes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DeliveryAttemptAware;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.SeekUtils;

/**
 * Intercepts a container's error handler or after-rollback processor, and seeks back to records whose wait was
 * cancelled. The application's handler never sees those, so it cannot count, skip or dead-letter them. This is a proxy
 * because the two interfaces gain default methods from version to version, and each must reach the handler.
 */
final class KafkaErrorHandlers implements MethodInterceptor {
    private static final LogAccessor LOG = new LogAccessor(KafkaErrorHandlers.class);

    private final KafkaConsumers consumers;

    /**
     * Passes a cancelled wait through a handler that retries a batch itself. It is an {@code Error}, because that
     * handler catches every exception.
     */
    private static final class CancelledInRetry extends Error {
        final WaitCancelledException cancellation;

        CancelledInRetry(WaitCancelledException cancellation) {
            super(null, null, false, false);
            this.cancellation = cancellation;
        }
    }

    private KafkaErrorHandlers(KafkaConsumers consumers) {
        this.consumers = consumers;
    }

    static Object adapt(Object handler, KafkaConsumers consumers) {
        if (handler instanceof Advised advised
                && Stream.of(advised.getAdvisors()).anyMatch(each -> each.getAdvice() instanceof KafkaErrorHandlers)) {
            return handler;
        }
        ProxyFactory proxy = new ProxyFactory();
        proxy.setTarget(handler);
        Stream.of(CommonErrorHandler.class, AfterRollbackProcessor.class, DeliveryAttemptAware.class)
                .filter(type -> type.isInstance(handler))
                .forEach(proxy::addInterface);
        proxy.addAdvice(new KafkaErrorHandlers(consumers));
        return proxy.getProxy(KafkaErrorHandlers.class.getClassLoader());
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        String method = invocation.getMethod().getName();
        if (method.equals("seeksAfterHandling") && consumers.isReturningToBroker()) {
            return true;
        }
        WaitCancelledException cancellation =
                Causes.find(argument(invocation, Exception.class), WaitCancelledException.class);
        if (cancellation == null) {
            try {
                return proceed(invocation);
            } catch (CancelledInRetry cancelled) {
                cancellation = cancelled.cancellation;
            }
        }
        if (method.equals("handleOne")) {
            return false;
        }
        Consumer<?, ?> consumer = Objects.requireNonNull(argument(invocation, Consumer.class));
        List<ConsumerRecord<?, ?>> records = stillAssigned(invocation, consumer);
        BiPredicate<ConsumerRecord<?, ?>, Exception> skipNone = (record, error) -> false;
        if (invocation.getMethod().getDeclaringClass() == AfterRollbackProcessor.class) {
            SeekUtils.doSeeks(records, consumer, cancellation, false, skipNone, LOG);
            return null;
        }
        if (!records.isEmpty()) {
            // It throws the exception that tells the container to forget the acknowledgements that it awaits.
            MessageListenerContainer container =
                    Objects.requireNonNull(argument(invocation, MessageListenerContainer.class));
            SeekUtils.seekOrRecover(
                    cancellation, records, consumer, container, false, skipNone, LOG, KafkaException.Level.DEBUG);
        }
        throw new KafkaException("The records are left uncommitted", KafkaException.Level.DEBUG, cancellation);
    }

    private static @Nullable Object proceed(MethodInvocation invocation) throws Throwable {
        @Nullable Object[] arguments = invocation.getArguments();
        if (invocation.getMethod().getName().startsWith("handleBatch")
                && arguments[arguments.length - 1] instanceof Runnable listener) {
            arguments[arguments.length - 1] = (Runnable) () -> {
                try {
                    listener.run();
                } catch (RuntimeException e) {
                    WaitCancelledException cancellation = Causes.find(e, WaitCancelledException.class);
                    if (cancellation != null) {
                        throw new CancelledInRetry(cancellation);
                    }
                    throw e;
                }
            };
        }
        return invocation.proceed();
    }

    /** The consumers that now own the other partitions start at the committed offsets. */
    private static List<ConsumerRecord<?, ?>> stillAssigned(MethodInvocation invocation, Consumer<?, ?> consumer) {
        Set<TopicPartition> assigned = consumer.assignment();
        List<ConsumerRecord<?, ?>> records = new ArrayList<>();
        Iterable<?> all = Objects.requireNonNullElse(argument(invocation, Iterable.class), List.of());
        for (Object each : all) {
            if (each instanceof ConsumerRecord<?, ?> record
                    && assigned.contains(new TopicPartition(record.topic(), record.partition()))) {
                records.add(record);
            }
        }
        return records;
    }

    private static <T> @Nullable T argument(MethodInvocation invocation, Class<T> type) {
        return Stream.of(invocation.getArguments())
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst()
                .orElse(null);
    }
}
