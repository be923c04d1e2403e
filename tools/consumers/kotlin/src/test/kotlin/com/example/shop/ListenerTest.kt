package com.example.shop

import dev.resilience.annotation.RateLimited
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit.SECONDS
import kotlinx.coroutines.delay
import org.apache.kafka.common.serialization.StringDeserializer
import org.apache.kafka.common.serialization.StringSerializer
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.annotation.Value
import org.springframework.beans.factory.getBean
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Configuration
import org.springframework.kafka.annotation.EnableKafka
import org.springframework.kafka.annotation.KafkaListener
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory
import org.springframework.kafka.core.DefaultKafkaConsumerFactory
import org.springframework.kafka.core.DefaultKafkaProducerFactory
import org.springframework.kafka.core.KafkaTemplate
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker
import org.springframework.stereotype.Service

class ListenerTest {
    @Configuration
    @EnableKafka
    class Kafka {
        @Bean
        fun kafkaListenerContainerFactory(@Value("\${broker}") broker: String) =
            ConcurrentKafkaListenerContainerFactory<String, String>().apply {
                val settings = mapOf("bootstrap.servers" to broker, "auto.offset.reset" to "earliest")
                setConsumerFactory(DefaultKafkaConsumerFactory(settings, StringDeserializer(), StringDeserializer()))
            }
    }

    @Service
    class Mail {
        val sent = LinkedBlockingQueue<String>()

        @RateLimited("20/s", burst = 1) suspend fun send(text: String) = sent.put(text)
    }

    @Service
    class Listeners(private val mail: Mail) {
        val received = LinkedBlockingQueue<String>()

        @KafkaListener(id = "own", topics = ["orders"]) @RateLimited("20/s", burst = 1)
        suspend fun limited(order: String) = received.put(order)

        @KafkaListener(id = "nested", topics = ["orders"])
        suspend fun refusedLater(order: String) {
            delay(1)
            mail.send(order)
        }
    }

    @Test
    fun aSuspendListenerLosesNoRecordToALimit() = withAutomaticPropagation {
        val broker = EmbeddedKafkaKraftBroker(1, 1, "orders").apply { afterPropertiesSet() }
        try {
            val orders = List(12) { "order $it" }
            val producers = DefaultKafkaProducerFactory(
                mapOf<String, Any>("bootstrap.servers" to broker.brokersAsString), StringSerializer(), StringSerializer())
            orders.forEach { KafkaTemplate(producers).send("orders", it).get() }
            producers.destroy()
            start(Kafka::class, Mail::class, Listeners::class, settings = listOf("broker=${broker.brokersAsString}")).use { app ->
                assertThat(orders.map { app.getBean<Listeners>().received.poll(20, SECONDS) ?: error("$it is lost") }).isEqualTo(orders)
                assertThat(orders.map { app.getBean<Mail>().sent.poll(20, SECONDS) ?: error("$it is lost") }).hasSameElementsAs(orders)
            }
        } finally {
            broker.destroy()
        }
    }
}
