package dev.resilience.internal.messaging;

import java.time.Clock;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.BatchAcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.GenericMessageListener;
import org.springframework.kafka.listener.ListenerType;
import org.springframework.kafka.listener.ListenerUtils;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.adapter.AbstractDelegatingMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.listener.adapter.KafkaBackoffAwareMessageListenerAdapter;
import org.springframework.kafka.support.Acknowledgment;

/** Wraps a container's listener in one of the same type, because the container's behaviour depends on that type. */
final class KafkaListeners {
    /** Marks a listener that is wrapped already. */
    interface Adapted {}

    private KafkaListeners() {}

    @SuppressWarnings("unchecked")
    static Object adapt(Object listener, KafkaConsumers consumers) {
        if (listener instanceof BatchMessageListener) {
            return new BatchListener((BatchMessageListener<Object, Object>) listener, consumers);
        }
        RecordListener adapted = new RecordListener((MessageListener<Object, Object>) listener, consumers);
        return listener instanceof KafkaBackoffAwareMessageListenerAdapter<?, ?> retryTopic
                ? new RetryTopicListener((MessageListener<Object, Object>) retryTopic.getDelegate(), adapted)
                : adapted;
    }

    private abstract static class Wrapper<T> extends AbstractDelegatingMessageListenerAdapter<GenericMessageListener<T>>
            implements AsyncRepliesAware, Adapted {
        final KafkaConsumers consumers;
        private final ListenerType type;

        Wrapper(GenericMessageListener<T> listener, KafkaConsumers consumers) {
            super(listener);
            this.consumers = consumers;
            Object innermost = listener;
            while (innermost instanceof DelegatingMessageListener<?> delegating) {
                innermost = delegating.getDelegate();
            }
            type = ListenerUtils.determineListenerType(innermost);
        }

        /**
         * The container passes only the arguments that the innermost listener takes. A wait needs the consumer, so a
         * listener that takes fewer is hidden behind one that takes all.
         */
        @Override
        @SuppressWarnings("unchecked")
        public GenericMessageListener<T> getDelegate() {
            AcknowledgingConsumerAwareMessageListener<Object, Object> takesAll = (record, ack, consumer) -> {};
            return type == ListenerType.ACKNOWLEDGING_CONSUMER_AWARE ? delegate : (GenericMessageListener<T>) takesAll;
        }

        @Override
        public boolean isAsyncReplies() {
            return delegate instanceof AsyncRepliesAware aware && aware.isAsyncReplies();
        }

        /** Spring's base class passes on the other callbacks of {@link ConsumerSeekAware}, but not these two. */
        @Override
        public void onFirstPoll() {
            if (delegate instanceof ConsumerSeekAware aware) {
                aware.onFirstPoll();
            }
        }

        @Override
        public void unregisterSeekCallback() {
            if (delegate instanceof ConsumerSeekAware aware) {
                aware.unregisterSeekCallback();
            }
        }

        final void invoke(T data, @Nullable Acknowledgment ack, @Nullable Consumer<?, ?> consumer) {
            switch (type) {
                case ACKNOWLEDGING_CONSUMER_AWARE -> delegate.onMessage(data, ack, consumer);
                case ACKNOWLEDGING -> delegate.onMessage(data, ack);
                case CONSUMER_AWARE -> delegate.onMessage(data, consumer);
                case SIMPLE -> delegate.onMessage(data);
            }
        }
    }

    private static final class RecordListener extends Wrapper<ConsumerRecord<Object, Object>>
            implements AcknowledgingConsumerAwareMessageListener<Object, Object> {
        RecordListener(MessageListener<Object, Object> listener, KafkaConsumers consumers) {
            super(listener, consumers);
        }

        @Override
        public void onMessage(
                ConsumerRecord<Object, Object> record,
                @Nullable Acknowledgment acknowledgment,
                @Nullable Consumer<?, ?> consumer) {
            consumers.deliver(List.of(record), acknowledgment, consumer, ack -> invoke(record, ack, consumer));
        }
    }

    private static final class BatchListener extends Wrapper<List<ConsumerRecord<Object, Object>>>
            implements BatchAcknowledgingConsumerAwareMessageListener<Object, Object> {
        private final BatchMessageListener<Object, Object> listener;

        BatchListener(BatchMessageListener<Object, Object> listener, KafkaConsumers consumers) {
            super(listener, consumers);
            this.listener = listener;
        }

        @Override
        public boolean wantsPollResult() {
            return listener.wantsPollResult();
        }

        @Override
        public void onMessage(
                List<ConsumerRecord<Object, Object>> records,
                @Nullable Acknowledgment acknowledgment,
                @Nullable Consumer<?, ?> consumer) {
            consumers.deliver(records, acknowledgment, consumer, ack -> invoke(records, ack, consumer));
        }

        @Override
        public void onMessage(
                ConsumerRecords<Object, Object> records,
                @Nullable Acknowledgment acknowledgment,
                Consumer<Object, Object> consumer) {
            consumers.deliver(records, acknowledgment, consumer, ack -> listener.onMessage(records, ack, consumer));
        }
    }

    /** Spring Kafka 3 sends a future's failure to a retry topic only if the outermost listener has this type. */
    private static final class RetryTopicListener extends KafkaBackoffAwareMessageListenerAdapter<Object, Object>
            implements Adapted {
        private final RecordListener adapted;

        RetryTopicListener(MessageListener<Object, Object> method, RecordListener adapted) {
            super(method, backOff -> {}, "", Clock.systemUTC());
            this.adapted = adapted;
        }

        @Override
        public void onMessage(
                ConsumerRecord<Object, Object> record,
                @Nullable Acknowledgment acknowledgment,
                @Nullable Consumer<?, ?> consumer) {
            adapted.onMessage(record, acknowledgment, consumer);
        }
    }
}
