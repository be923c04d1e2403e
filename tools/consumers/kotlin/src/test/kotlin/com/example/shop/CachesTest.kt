package com.example.shop

import dev.resilience.annotation.CircuitBreaker
import dev.resilience.annotation.Degradable
import dev.resilience.annotation.Retry
import java.io.IOException
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.springframework.beans.factory.getBean
import org.springframework.cache.annotation.Cacheable
import org.springframework.cache.annotation.EnableCaching
import org.springframework.cache.concurrent.ConcurrentMapCacheManager
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Configuration
import org.springframework.stereotype.Service

/** Spring's caches store no failed result and no fallback. Each cached function has one entry, and runs the work it is given. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@org.junit.jupiter.api.Timeout(60)
class CachesTest {
    @Configuration
    @EnableCaching
    class Caching {
        @Bean fun cacheManager() = ConcurrentMapCacheManager()
    }

    @Service
    class Judged {
        @CircuitBreaker(failWhen = "#result.code >= 500") @Cacheable("answer", key = "0")
        suspend fun answer(code: Int) = Answer(code)

        @CircuitBreaker(failWhen = "#result.code >= 500") @Cacheable("once", key = "0", sync = true)
        suspend fun once(code: Int) = Answer(code)

        @CircuitBreaker(failWhen = "#result.value >= 500") @Cacheable("count", key = "0")
        suspend fun count(code: Int) = Count(code)

        @CircuitBreaker(failWhen = "#result.code >= 500") @Cacheable("wrapped", key = "0")
        suspend fun wrapped(code: Int) = Result.success(Answer(code))

        @Retry(backoff = "0") @Cacheable("suspending", key = "0")
        suspend fun suspending(work: () -> Int) = runCatching(work)

        @Retry(backoff = "0") @Cacheable("plain", key = "0")
        fun plain(work: () -> Int) = runCatching(work)

        @Retry(backoff = "0", ignore = [IOException::class]) @Cacheable("ignored", key = "0")
        suspend fun ignored(work: () -> Int) = runCatching(work)
    }

    @Service
    class Feature {
        @Degradable(fallback = "spare") fun plain(code: Int) = if (code == 200) code else throw IOException()

        @Degradable(fallback = "spare") suspend fun suspending(code: Int) = if (code == 200) code else throw IOException()

        fun spare(code: Int) = code
    }

    /** It has no reference to the feature, so only the context can connect the two. */
    @Service
    class Pages {
        @Cacheable(key = "#name", cacheNames = ["pages"])
        suspend fun suspending(name: String, work: suspend () -> Int) = delay(1).let { work() }

        @Cacheable(key = "#name", cacheNames = ["pages"])
        fun stream(name: String, source: Flow<Int>) = source
    }

    private val app = start(Caching::class, Judged::class, Feature::class, Pages::class)
    private val judged = app.getBean<Judged>()
    private val feature = app.getBean<Feature>()
    private val pages = app.getBean<Pages>()

    @AfterAll fun stop() = app.close()

    private fun assertOnlyTheGoodResultIsCached(read: suspend (Int) -> Int) =
        assertThat(runBlocking { listOf(500, 200, 501).map { read(it) } }).containsExactly(500, 200, 200)

    private fun later(work: suspend () -> Int) = flow { delay(1); emit(work()) }

    @Test
    fun aResultThatFailWhenMatchesIsNotCached() {
        assertOnlyTheGoodResultIsCached { judged.answer(it).code }
        assertOnlyTheGoodResultIsCached { judged.once(it).code }
        assertOnlyTheGoodResultIsCached { judged.count(it).value }
        assertOnlyTheGoodResultIsCached { judged.wrapped(it).getOrThrow().code }
    }

    @Test
    fun aFailedResultIsNotCachedSoARetryReachesTheFunction() = blocking {
        var calls = 0
        val everyOtherFails = { if (++calls % 2 == 1) throw IOException() else calls }
        repeat(2) {
            assertThat(judged.suspending(everyOtherFails).getOrNull()).isEqualTo(2)
            assertThat(judged.plain(everyOtherFails).getOrNull()).isEqualTo(4)
        }
    }

    @Test
    fun aResultThatHoldsABusinessErrorIsCached() = blocking {
        judged.ignored { throw IOException("no such product") }
        assertThat(judged.ignored { 1 }.exceptionOrNull()).hasMessage("no such product")
    }

    @Test
    fun aSuspendFunctionDoesNotCacheAFallback() {
        assertOnlyTheGoodResultIsCached { pages.suspending("a") { feature.suspending(it) } }
        assertOnlyTheGoodResultIsCached { pages.suspending("b") { feature.plain(it) } }
    }

    @Test
    fun aFlowDoesNotCacheAFallback() {
        assertOnlyTheGoodResultIsCached { pages.stream("c", later { feature.suspending(it) }).toList().single() }
        assertOnlyTheGoodResultIsCached { pages.stream("d", later { feature.plain(it) }).toList().single() }
        assertOnlyTheGoodResultIsCached {
            val inner = pages.stream("inner", later { feature.plain(it) })
            pages.suspending("outer") { inner.toList().single() }
        }
    }
}
