package com.example.shop

import dev.resilience.annotation.Bulkhead
import dev.resilience.annotation.CircuitBreaker
import dev.resilience.annotation.Degradable
import dev.resilience.annotation.RateLimited
import dev.resilience.annotation.Retry
import dev.resilience.annotation.Timeout
import dev.resilience.core.BulkheadFullException
import dev.resilience.core.CircuitOpenException
import dev.resilience.core.Deadline
import dev.resilience.core.DeadlineExceededException
import java.io.IOException
import java.util.concurrent.CountDownLatch
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.slf4j.MDCContext
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.BeforeAll
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.slf4j.MDC
import org.springframework.beans.factory.getBean
import org.springframework.stereotype.Service

private typealias Body = suspend () -> String?

private suspend fun whereAmI() = "${Thread.currentThread().id} ${MDC.get("order")} ${currentCoroutineContext()[CoroutineName]}"

/** Cancellation, dispatchers and contexts. Each guarded function runs the body that a test gives it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@org.junit.jupiter.api.Timeout(60)
class CoroutinesTest {
    @Service
    class Guarded {
        @Timeout("300ms") suspend fun timed(body: Body) = body()

        @Timeout("300ms") @Bulkhead(1) suspend fun timedAlone(body: Body) = body()

        @Timeout("30s") suspend fun patient(body: Body) = body()

        @Timeout("30s") fun plain(body: Body) = runBlocking { body() }

        @Timeout("1h") fun remaining() = Deadline.current().get().remaining()

        @Bulkhead(1, maxWait = "30s") suspend fun queued(body: Body) = body()

        @CircuitBreaker(window = "1", fallback = "spare") suspend fun cancelled(body: Body) = body()

        @CircuitBreaker(window = "1") suspend fun broken(body: Body) = body()

        @Retry(backoff = "1ms", fallback = "spare") suspend fun retried(body: Body) = body()

        @Degradable(fallback = "plainSpare") @Timeout("50ms") suspend fun degraded(body: Body) = body()

        private suspend fun spare() = whereAmI().also { yield() }

        fun plainSpare() = "${Thread.currentThread().id} ${MDC.get("order")}"

        @Degradable(fallback = "spareFlow") @Retry(backoff = "1ms", idempotent = true) @RateLimited("1000/s")
        @Bulkhead(1) @CircuitBreaker @Timeout("30s")
        fun stream(source: Flow<String?>) = source

        @Timeout("300ms") fun timedStream(source: Flow<String?>) = source

        @Bulkhead(1) fun oneStream(source: Flow<String?>) = source

        @Retry(backoff = "1ms", idempotent = true, fallback = "spareFlow")
        suspend fun laterStream(source: Flow<String>): Flow<String> = source.also { yield() }

        @Retry(backoff = "1ms") suspend fun upload(parts: Flow<String>) = parts.collect { throw IOException(it) }

        internal suspend fun spareFlow(error: IOException) = flowOf("spare", error.message.orEmpty())
    }

    private val app = start(Guarded::class)
    private val guarded = app.getBean<Guarded>()
    private val order = MDCContext(mapOf("order" to "7")) + CoroutineName("checkout")

    /** Loads the classes, so that no short timeout passes before its function has begun. */
    @BeforeAll
    fun warmUp() = blocking { guarded.patient { withContext(Dispatchers.IO) { guarded.stream(flowOf("")).single() } } }

    @AfterAll fun stop() = app.close()

    @Test
    fun aTimeoutCancelsTheFunctionAndNotItsCaller() = blocking {
        val ended = Job()
        val error = failureOf { guarded.timed { try { awaitCancellation() } finally { ended.complete() } } }
        assertThat(error).isInstanceOf(DeadlineExceededException::class.java)
        ended.join()
        assertThat(isActive).isTrue()
    }

    @Test
    fun blockedWorkFreesItsCallerOnTimeAndKeepsItsSlot() = blocking {
        val release = CountDownLatch(1)
        val error = failureOf { guarded.timedAlone { withContext(Dispatchers.IO) { release.await().toString() } } }
        val second = failureOf { guarded.timedAlone { "" } }
        release.countDown()
        assertThat(error).isInstanceOf(DeadlineExceededException::class.java)
        assertThat(second).isInstanceOf(BulkheadFullException::class.java)
        while (failureOf { guarded.timedAlone { "" } } != null) delay(5)
    }

    @Test
    fun waitersBlockNoDispatcher() = blocking {
        val calls = List(20) { async { guarded.queued { delay(1); "$it" } } }
        assertThat(calls.awaitAll()).isEqualTo(List(20) { "$it" })
    }

    @Test
    fun aCancelIsNoFailureAndItsCallerWaitsForTheCleanUp() = blocking {
        val steps = mutableListOf<String>()
        val started = Job()
        val caller = launch {
            try {
                guarded.cancelled {
                    started.complete()
                    try { awaitCancellation() } finally { withContext(NonCancellable) { delay(20); steps += "function" } }
                }
            } finally {
                steps += "caller"
            }
        }
        started.join()
        caller.cancelAndJoin()
        assertThat(steps).containsExactly("function", "caller")
        assertThat(withTimeoutOrNull(20) { guarded.cancelled { awaitCancellation() } }).isNull()
        assertThat(guarded.cancelled { "closed" }).isEqualTo("closed")
    }

    @Test
    fun aWithTimeoutInsideIsAFailure() = blocking {
        assertThat(failureOf { guarded.broken { withTimeout(1) { awaitCancellation() } } })
            .isInstanceOf(TimeoutCancellationException::class.java)
        assertThat(failureOf { guarded.broken { "" } }).isInstanceOf(CircuitOpenException::class.java)
    }

    @Test
    fun theDeadlineFollowsTheCoroutineAndStaysThere() = blocking {
        guarded.patient {
            delay(1)
            assertThat(Deadline.current()).isPresent()
            withContext(Dispatchers.IO) {
                assertThat(guarded.remaining().seconds).isLessThan(30)
                launch(Dispatchers.Default) { assertThat(Deadline.current()).isPresent() }
            }
            guarded.queued { delay(1); assertThat(Deadline.current()).isPresent(); null }
        }
        assertThat(Deadline.current()).isEmpty()
        withContext(Dispatchers.Unconfined) {
            guarded.patient { withContext(Dispatchers.IO) { delay(1); null } }
            assertThat(Deadline.current()).isEmpty()
        }
    }

    @Test
    fun aCoroutineInheritsTheDeadlineOfAPlainCaller() = withAutomaticPropagation {
        val hasDeadline: Body = { withContext(Dispatchers.IO) { "${Deadline.current().isPresent}" } }
        assertThat(guarded.plain { guarded.queued(hasDeadline) }).isEqualTo("true")
        assertThat(guarded.plain { guarded.oneStream(flow { emit(hasDeadline()) }).single() }).isEqualTo("true")
    }

    @Test
    fun attemptsAndFallbacksRunInTheCallersContext() = runBlocking<Unit>(order) {
        val here = whereAmI()
        val seen = mutableListOf<String?>()
        seen += guarded.retried { seen += whereAmI(); throw IOException() }
        assertThat(seen).containsExactly(here, here, here, here)
        assertThat(here).startsWith(guarded.degraded { awaitCancellation() })
        assertThat(whereAmI()).isEqualTo(here)
    }

    @Test
    fun aFlowRunsInItsCollectorsContextAndInStepWithIt() = runBlocking<Unit>(order) {
        val steps = mutableListOf<String?>()
        val source = flow {
            for (element in listOf(whereAmI(), null, withContext(Dispatchers.IO) { "${Deadline.current().isPresent}" })) {
                steps += "emit"
                emit(element)
            }
        }
        guarded.stream(source).collect { delay(5); steps += it }
        assertThat(steps).containsExactly("emit", whereAmI(), "emit", null, "emit", "true")
    }

    @Test
    fun aFlowIsRetriedAndReplacedOnlyBeforeItsFirstElement() = blocking {
        var attempts = 0
        val down = flow<String> { attempts++; throw IOException("down") }
        assertThat(guarded.stream(down).toList()).containsExactly("spare", "down")
        assertThat(guarded.laterStream(down).toList()).containsExactly("spare", "down")
        assertThat(failureOf { guarded.stream(down.onStart { emit("first") }).toList() }).hasMessage("down")
        assertThat(attempts).isEqualTo(3 + 3 + 1)
    }

    @Test
    fun anAttemptThatMayHaveUsedUpItsFlowIsNotRepeated() = blocking {
        val parts = Channel<String>(2).apply { send("first"); send("second"); close() }
        assertThat(failureOf { guarded.upload(parts.receiveAsFlow()) }).hasMessage("first")
    }

    @Test
    fun aTimeoutCancelsAFlowThatHasNoElement() = blocking {
        val ended = Job()
        val silent = flow<String> { awaitCancellation() }.onCompletion { ended.complete() }
        assertThat(failureOf { guarded.timedStream(silent).toList() }).isInstanceOf(DeadlineExceededException::class.java)
        ended.join()
    }

    @Test
    fun aCollectorThatStopsEarlyHasFreedItsSlot() = runBlocking<Unit>(Dispatchers.Default) {
        val endless = flow { while (true) emit("a") }
        repeat(200) { assertThat(guarded.oneStream(endless).first()).isEqualTo("a") }
    }
}
