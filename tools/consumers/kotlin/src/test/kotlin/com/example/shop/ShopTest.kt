package com.example.shop

import com.zaxxer.hikari.HikariDataSource
import dev.resilience.annotation.Degradable
import dev.resilience.annotation.RateLimited
import dev.resilience.annotation.Retry
import dev.resilience.annotation.Timeout
import dev.resilience.core.Deadline
import dev.resilience.core.DeadlineExceededException
import io.r2dbc.spi.ConnectionFactories
import io.r2dbc.spi.ConnectionFactory
import java.io.IOException
import java.net.InetAddress
import java.net.ServerSocket
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse.BodyHandlers
import javax.sql.DataSource
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.springframework.beans.factory.getBean
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder
import org.springframework.cache.annotation.Cacheable
import org.springframework.cache.annotation.EnableCaching
import org.springframework.cache.concurrent.ConcurrentMapCacheManager
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Configuration
import org.springframework.context.annotation.Import
import org.springframework.http.client.SimpleClientHttpRequestFactory
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.r2dbc.connection.R2dbcTransactionManager
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.r2dbc.core.await
import org.springframework.stereotype.Service
import org.springframework.transaction.annotation.EnableTransactionManagement
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RestController
import org.springframework.web.client.RestClient

/** Guarded coroutines beside WebFlux, databases, caches and HTTP clients. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@org.junit.jupiter.api.Timeout(60)
class ShopTest {
    @Configuration
    @Import(Orders::class)
    class Database {
        @Bean fun dataSource() = HikariDataSource().apply { jdbcUrl = "jdbc:h2:mem:shop" }

        @Bean fun connectionFactory(): ConnectionFactory = ConnectionFactories.get("r2dbc:h2:mem:///shop")

        @Bean fun transactionManager(connections: ConnectionFactory) = R2dbcTransactionManager(connections)
    }

    @Configuration
    @EnableAutoConfiguration
    @EnableCaching
    @Import(Database::class, Prices::class, Api::class)
    class Shop {
        @Bean fun cacheManager() = ConcurrentMapCacheManager()

        @Bean fun restClient(): RestClient.Builder = RestClient.builder().requestFactory(SimpleClientHttpRequestFactory())
    }

    @Configuration
    @EnableTransactionManagement(order = 0)
    class TransactionsFirst

    @Service
    class Orders(connections: ConnectionFactory) {
        private val database = DatabaseClient.create(connections)

        private suspend fun insert(item: String) {
            delay(1)
            database.sql("insert into orders values ('$item')").await()
        }

        @Retry(backoff = "1ms", fallback = "refuse") @Transactional
        suspend fun place(item: String, fails: () -> Boolean): String {
            insert(item)
            check(!fails())
            return "placed"
        }

        suspend fun refuse() = "refused"

        @Retry(backoff = "1ms") @Timeout("30s") @Transactional
        fun placeAll(item: String, fails: () -> Boolean) = flow {
            insert(item)
            check(!fails())
            emit(Deadline.current().isPresent)
        }

        @Timeout("500ms") suspend fun timed(work: () -> Unit) = withContext(Dispatchers.IO) { work() }

        @Retry(backoff = "1ms") suspend fun retried(work: () -> Unit) = withContext(Dispatchers.IO) { work() }
    }

    @Service
    class Prices {
        var down = false
        var calls = 0

        private suspend fun load(sku: String) = listOf(sku).also { delay(1); calls++; if (down) throw IOException() }

        @Degradable(fallback = Degradable.EMPTY) @Cacheable("prices") suspend fun get(sku: String) = load(sku)

        @Degradable(fallback = Degradable.EMPTY) @Cacheable("once", sync = true) suspend fun once(sku: String) = load(sku)
    }

    @RestController
    class Api(private val prices: Prices) {
        @GetMapping("/limited") @RateLimited("1/h", per = "ip") suspend fun limited() = "ok".also { delay(1) }

        @GetMapping("/slow") @Timeout("50ms") suspend fun slow(): String = awaitCancellation()

        @GetMapping("/stream") @Timeout("30s") fun stream() = flowOf("a", "b")

        @GetMapping("/price") @Cacheable("pages") suspend fun price() = delay(1).let { prices.get("page").joinToString() }
    }

    private val app = SpringApplicationBuilder(Shop::class.java).run("--server.port=0", "--server.address=127.0.0.1")
    private val orders = app.getBean<Orders>()
    private val prices = app.getBean<Prices>()
    private val jdbc = JdbcTemplate(app.getBean<DataSource>()).apply { execute("create table orders (item text)") }

    @AfterAll fun stop() = app.close()

    private fun rows(item: String) = jdbc.queryForList("select * from orders where item = ?", item).size

    private fun get(path: String) = HttpClient.newHttpClient().send(
        HttpRequest.newBuilder(URI("http://127.0.0.1:${app.environment.getProperty("local.server.port")}$path")).build(),
        BodyHandlers.ofString())

    /** Its caller is free at the deadline in any case. This shows that the work ends too. */
    private fun assertEndsAtTheDeadline(work: () -> Unit) = blocking {
        val end = CompletableDeferred<Throwable?>()
        assertThat(failureOf { orders.timed { end.complete(failureOf(work)) } }).isInstanceOf(DeadlineExceededException::class.java)
        assertThat(withTimeout(10_000) { end.await() }).isNotNull()
    }

    @Test
    fun theDeadlineEndsAQuery() = assertEndsAtTheDeadline {
        jdbc.queryForList("select sum(mod(x, 7)) from system_range(1, 2000000000)")
    }

    @Test
    fun theDeadlineEndsAnHttpCall() = ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")).use { silent ->
        val client = app.getBean<RestClient.Builder>("restClient").build()
        assertEndsAtTheDeadline { client.get().uri("http://127.0.0.1:${silent.localPort}/").retrieve().toBodilessEntity() }
    }

    @Test
    fun aWriteOnAnotherDispatcherIsNotRepeated() = blocking {
        val error = failureOf { orders.retried { jdbc.update("insert into orders values ('jdbc')"); throw IOException() } }
        assertThat(error).isInstanceOf(IOException::class.java)
        assertThat(rows("jdbc")).isEqualTo(1)
    }

    @Test
    fun eachAttemptHasItsOwnTransaction() = assertOwnTransactions(orders, "a")

    @Test
    fun evenIfTransactionsAreOrderedFirst() =
        start(Database::class, TransactionsFirst::class).use { assertOwnTransactions(it.getBean<Orders>(), "b") }

    private fun assertOwnTransactions(orders: Orders, item: String) = blocking {
        var attempts = 0
        assertThat(orders.place(item) { ++attempts < 3 }).isEqualTo("placed")
        assertThat(orders.place(item) { true }).isEqualTo("refused")
        assertThat(orders.placeAll(item) { ++attempts < 5 }.toList()).containsExactly(true)
        assertThat(rows(item)).isEqualTo(2)
    }

    @Test
    fun aCacheKeepsRealResultsAndNoFallback() = blocking {
        for (get in listOf<suspend (String) -> List<String>>({ prices.get(it) }, { prices.once(it) })) {
            prices.calls = 0
            prices.down = true
            assertThat(get("a")).isEmpty()
            prices.down = false
            repeat(2) { assertThat(get("a")).containsExactly("a") }
            assertThat(prices.calls).isEqualTo(2)
        }
        prices.down = true
        assertThat(get("/price").body()).isEmpty()
        prices.down = false
        assertThat(get("/price").body()).isEqualTo("page")
    }

    @Test
    fun handlersAnswerWithTheUsualStatuses() {
        assertThat(listOf("/limited", "/limited", "/slow").map { get(it).statusCode() }).containsExactly(200, 429, 504)
        assertThat(get("/stream").body()).isEqualTo("ab")
    }
}
