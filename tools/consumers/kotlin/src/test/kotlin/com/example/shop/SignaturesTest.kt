package com.example.shop

import dev.resilience.annotation.Bulkhead
import dev.resilience.annotation.CircuitBreaker
import dev.resilience.annotation.Degradable
import dev.resilience.annotation.RateLimited
import dev.resilience.annotation.Retry
import dev.resilience.annotation.Timeout
import dev.resilience.core.CircuitOpenException
import dev.resilience.core.RateLimitedException
import java.io.IOException
import java.util.concurrent.CompletableFuture
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.BeforeEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.springframework.aot.generate.DefaultGenerationContext
import org.springframework.aot.generate.InMemoryGeneratedFiles
import org.springframework.beans.factory.getBean
import org.springframework.context.annotation.AnnotationConfigApplicationContext
import org.springframework.context.aot.ApplicationContextAotGenerator
import org.springframework.javapoet.ClassName
import org.springframework.stereotype.Service

@JvmInline value class Sku(val code: String)

@JvmInline value class UserId(val id: String)

@JvmInline value class Count(val value: Int)

data class Order(val sku: Sku, val count: Count)

data class Answer(val code: Int)

/** Results, value classes, default arguments and names. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@org.junit.jupiter.api.Timeout(60)
class SignaturesTest {
    @Service
    class Catalog {
        var down = false
        var calls = 0

        private fun <T> answer(value: T): T = value.also { calls++; if (down) throw IOException("down") }

        @Retry(backoff = "0") fun plain() = runCatching { answer("ok") }

        @Retry(backoff = "0") suspend fun suspending() = runCatching { answer("ok") }

        @Retry(backoff = "0") fun boxed() = CompletableFuture.completedFuture(runCatching { answer("ok") })

        @Retry(backoff = "0", ignore = [IOException::class]) suspend fun ignored() = runCatching { answer("ok") }

        @Timeout("30s") suspend fun nothing(): Result<String?> = Result.success(null)

        @Degradable(fallback = "noPrice") fun plainPrice(sku: Sku) = runCatching { answer(sku.code) }

        @Degradable(fallback = "noPrice") suspend fun price(sku: Sku) = runCatching { answer(sku.code) }

        internal fun noPrice(sku: Sku, error: IOException) = Result.success("${sku.code} ${error.message}")

        @Degradable(stale = "1h", staleScope = "everyone")
        suspend fun reviews(sku: Sku) = runCatching { answer(mutableListOf(sku.code)) }

        @CircuitBreaker(window = "1", failWhen = "#result.code >= 500") suspend fun envelope(code: Int) = Answer(code)

        @CircuitBreaker(window = "1", failWhen = "#result.code >= 500") fun wrapped(code: Int) = Result.success(Answer(code))

        @CircuitBreaker(window = "1", failWhen = "#result.value < 0") suspend fun stock(count: Int) = Count(count)

        @Degradable(fallback = Degradable.EMPTY) suspend fun list() = answer(listOf("a"))

        @Degradable(fallback = Degradable.EMPTY) suspend fun send() = answer(Unit)

        @Degradable(fallback = Degradable.EMPTY) suspend fun optional(): Sku? = answer(Sku("a"))

        @Degradable(fallback = Degradable.EMPTY) fun listResult() = runCatching { answer(listOf("a")) }

        @Degradable(fallback = Degradable.EMPTY) fun stream(): Flow<String> = flow { emit(answer("a")) }

        @RateLimited("3/h", per = "#user.id", cost = "#count") suspend fun buy(user: UserId, count: Count) = count

        @RateLimited("3/h", per = "#order.sku.code + '!'", cost = "#order.count.value") fun place(order: Order) = order.sku

        @Degradable(fallback = "spares#sku") suspend fun alternative(sku: Sku) = answer(sku)

        @Timeout("30s") suspend fun search(text: String? = "all", limit: Int = 10) = "$text $limit"

        @JvmOverloads @RateLimited("2/h") fun page(number: Int = 1) = number

        @RateLimited("1/h") internal suspend fun findBySku(sku: Sku) = sku
    }

    @Service("spares")
    class Spares {
        @Timeout("30s") suspend fun sku(sku: Any) = Sku("for $sku").also { yield() }
    }

    private val app = start(Catalog::class, Spares::class)
    private val catalog = app.getBean<Catalog>()

    @AfterAll fun stop() = app.close()

    @BeforeEach
    fun reset() {
        catalog.down = false
        catalog.calls = 0
    }

    /** Unconfined, a result is ready at once, and Kotlin passes it in another form than after a suspension. */
    private fun atOnceAndLater(test: suspend () -> Unit) {
        runBlocking { test() }
        runBlocking { withContext(Dispatchers.Unconfined) { test() } }
    }

    @Test
    fun aFailedResultIsRetriedAndReturnedAsItIs() = blocking {
        catalog.down = true
        for (result in listOf(catalog.plain(), catalog.suspending(), catalog.boxed().get(), catalog.ignored())) {
            assertThat(result.exceptionOrNull()).hasMessage("down")
        }
        assertThat(catalog.calls).isEqualTo(3 + 3 + 3 + 1)
    }

    @Test
    fun aValueClassReachesItsCaller() = atOnceAndLater {
        assertThat(catalog.plain().getOrThrow()).isEqualTo("ok")
        assertThat(catalog.suspending().getOrThrow()).isEqualTo("ok")
        assertThat(catalog.nothing().getOrThrow()).isNull()
        assertThat(catalog.optional()?.code).isEqualTo("a")
    }

    @Test
    fun aFallbackMayBeInternalOrSuspendAndTakeValueClasses() = atOnceAndLater {
        catalog.down = true
        assertThat(catalog.plainPrice(Sku("a")).getOrThrow()).isEqualTo("a down")
        assertThat(catalog.price(Sku("a")).getOrThrow()).isEqualTo("a down")
        assertThat(catalog.alternative(Sku("a")).code).isEqualTo("for Sku(code=a)")
    }

    @Test
    fun aStaleValueIsACopyOfTheLastSuccessWithTheseArguments() = blocking {
        catalog.reviews(Sku("a")).getOrThrow().add("changed")
        catalog.down = true
        repeat(2) { assertThat(catalog.reviews(Sku("a")).getOrThrow()).containsExactly("a") }
        assertThat(catalog.reviews(Sku("b")).isFailure).isTrue()
    }

    @Test
    fun failWhenSeesTheValue() = blocking {
        assertThat(catalog.envelope(500).code).isEqualTo(500)
        assertThat(catalog.wrapped(500).getOrThrow().code).isEqualTo(500)
        assertThat(catalog.stock(-1).value).isEqualTo(-1)
        assertThat(listOf(failureOf { catalog.envelope(200) }, failureOf { catalog.wrapped(200) }, failureOf { catalog.stock(1) }))
            .allMatch { it is CircuitOpenException }
    }

    @Test
    fun emptyFitsEachType() = atOnceAndLater {
        catalog.down = true
        assertThat(catalog.list()).isEmpty()
        assertThat(catalog.send()).isEqualTo(Unit)
        assertThat(catalog.optional()?.code).isNull()
        assertThat(catalog.listResult().getOrThrow()).isEmpty()
        assertThat(catalog.stream().toList()).isEmpty()
    }

    @Test
    fun expressionsReadValueClasses() = blocking {
        for (key in listOf("a", "b")) {
            assertThat(catalog.buy(UserId(key), Count(2)).value).isEqualTo(2)
            assertThat(failureOf { catalog.buy(UserId(key), Count(2)) }).isInstanceOf(RateLimitedException::class.java)
            val order = Order(Sku(key), Count(2))
            assertThat(catalog.place(order).code).isEqualTo(key)
            assertThat(failureOf { catalog.place(order) }).isInstanceOf(RateLimitedException::class.java)
        }
    }

    @Test
    fun defaultArgumentsApplyOnlyWhereNoneIsGiven() = blocking {
        assertThat(catalog.search()).isEqualTo("all 10")
        assertThat(catalog.search(null, 5)).isEqualTo("null 5")
        assertThat(listOf(catalog.page(), catalog.page(2))).containsExactly(1, 2)
        assertThat(failureOf { catalog.page() }).isInstanceOf(RateLimitedException::class.java)
    }

    @Test
    fun aDefaultNameIsThatOfTheSource() = blocking {
        catalog.findBySku(Sku("a"))
        assertThat((failureOf { catalog.findBySku(Sku("a")) } as RateLimitedException).guard()).isEqualTo("catalog-find-by-sku")
    }

    interface Stock {
        @Retry(backoff = "0") suspend fun count(sku: Sku): Result<Int>
    }

    @Service
    class Warehouse : Stock {
        private var calls = 0

        override suspend fun count(sku: Sku) = if (++calls % 3 == 0) Result.success(7) else throw IOException()
    }

    @Test
    fun anInterfaceWithAJdkProxyAndALazyBeanIsGuardedToo() {
        val settings = listOf("spring.aop.proxy-target-class=false", "spring.main.lazy-initialization=true")
        start(Warehouse::class, settings = settings).use { app ->
            atOnceAndLater { assertThat(app.getBean<Stock>().count(Sku("a")).getOrThrow()).isEqualTo(7) }
        }
    }

    @Test
    fun aheadOfTimeProcessingRegistersValueClasses() {
        // The type of the first parameter has another name in each version of Spring.
        val create = DefaultGenerationContext::class.java.constructors.first { it.parameterCount == 2 }
        val names = create.parameterTypes[0].getConstructor(ClassName::class.java).newInstance(ClassName.get("com.example", "Shop"))
        val generation = create.newInstance(names, InMemoryGeneratedFiles()) as DefaultGenerationContext
        AnnotationConfigApplicationContext().use { context ->
            context.register(OnlyTheStarter::class.java, Catalog::class.java, Spares::class.java)
            ApplicationContextAotGenerator().processAheadOfTime(context, generation)
        }
        assertThat(generation.runtimeHints.reflection().getTypeHint(UserId::class.java)).isNotNull()
    }

    class NotOpen {
        @Timeout("1s") suspend fun find(sku: Sku) = sku

        @Timeout("1s") fun other() = 1
    }

    @Service
    class Unbounded {
        @Bulkhead(1) suspend fun later() = CompletableFuture.completedFuture(1)
    }

    @Service
    class Mistaken {
        @Degradable(fallback = "byUser") internal suspend fun find(sku: Sku) = Result.success(1)

        fun byUser(user: UserId) = Result.success(1)

        @Degradable(fallback = "text") fun number() = Result.success(1)

        fun text() = Result.success("")

        @Degradable(fallback = "later") fun now() = 1

        suspend fun later() = 1

        @RateLimited("1/s", per = "#p1") suspend fun one(id: String) = id

        @Degradable(stale = "1h", staleScope = "everyone") suspend fun unit() {}

        @Retry(failWhen = "#result == 1") fun stream() = flowOf(1)
    }

    @Test
    fun mistakesAreReportedInKotlinsTerms() {
        assertThat(mistakesIn(NotOpen::class, Unbounded::class, Mistaken::class))
            .containsPattern("NotOpen.find\\(Sku\\): a final function .* kotlin-spring")
            .contains("Unbounded.later(): the CompletableFuture in its result")
            .contains("Mistaken.find(Sku): fallback \"byUser\" does not fit: there is only Result<Integer> byUser(UserId).")
            .containsPattern("Mistaken.number\\(\\): .* It must return Result<Integer>")
            .containsPattern("Mistaken.now\\(\\): .* Only a suspend function or a Flow")
            .containsPattern("Mistaken.one\\(String\\): .* no parameter \"p1\"")
            .contains("Mistaken.unit(): it returns nothing", "Mistaken.stream(): fail-when tests one result")
    }
}
