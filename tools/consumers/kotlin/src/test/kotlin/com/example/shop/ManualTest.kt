package com.example.shop

import dev.resilience.annotation.CircuitBreaker
import dev.resilience.annotation.Retry
import dev.resilience.annotation.Timeout
import java.io.File
import java.io.IOException
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.getBean
import org.springframework.stereotype.Service

/** Runs the example of docs/kotlin.md. */
@org.junit.jupiter.api.Timeout(60)
class ManualTest {
    data class Price(val cents: Int)

    class PriceClient {
        suspend fun fetch(sku: Sku): Price = throw IOException("No price for $sku")

        suspend fun listPrice(sku: Sku) = Price(sku.code.length)
    }

    @Service
    class Prices(private val client: PriceClient) {
        @Retry
        @Timeout("300ms")
        @CircuitBreaker(fallback = "listPrice")
        suspend fun current(sku: Sku): Price = client.fetch(sku)

        private suspend fun listPrice(sku: Sku, error: Throwable): Price = client.listPrice(sku)
    }

    @Test
    fun theExampleFallsBackToTheListPrice() = start(PriceClient::class, Prices::class).use { app ->
        blocking { assertThat(app.getBean<Prices>().current(Sku("teapot"))).isEqualTo(Price(6)) }
    }

    @Test
    fun thePageShowsThisExample() {
        val snippet = File("../../../docs/kotlin.md").readText().substringAfter("```kotlin").substringBefore("```")
        assertThat(File("src/test/kotlin/com/example/shop/ManualTest.kt").readText()).containsIgnoringWhitespaces(snippet)
    }
}
