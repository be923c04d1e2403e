package dev.resilience.internal.messaging;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.settings.SettingsTree;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.util.function.SingletonSupplier;

/** The beans that make Kafka and RabbitMQ listeners wait when a guard refuses them. */
@Configuration(proxyBeanMethods = false)
@ImportRuntimeHints(MessagingHints.class)
public final class MessagingConfiguration {
    /** This bean is never lazy, so that its settings are bound before start-up checks for unknown ones. */
    @Bean
    @Lazy(false)
    Deliveries resilienceDeliveries(Engine engine, MessagingSettings settings) {
        return new Deliveries(engine, settings);
    }

    @Bean
    MessagingSettings resilienceMessagingSettings(SettingsTree tree) {
        return tree.section("messaging", MessagingSettings.class);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.kafka.listener.AbstractMessageListenerContainer")
    static final class Kafka {
        @Bean
        static KafkaContainers resilienceKafkaContainers(
                ListableBeanFactory beans, ObjectProvider<Deliveries> deliveries) {
            return new KafkaContainers(beans, deliveries::getObject);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer")
    static final class Rabbit {
        @Bean
        static RabbitContainers resilienceRabbitContainers(
                ListableBeanFactory beans, ObjectProvider<Deliveries> deliveries) {
            return new RabbitContainers(beans, deliveries::getObject);
        }
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AsyncListenerAdvisor resilienceAsyncListenerAdvisor(ObjectProvider<Deliveries> deliveries) {
        return new AsyncListenerAdvisor(SingletonSupplier.of(deliveries::getObject));
    }
}
