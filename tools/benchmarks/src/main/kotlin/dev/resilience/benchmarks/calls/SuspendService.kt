package dev.resilience.benchmarks.calls

import dev.resilience.annotation.CircuitBreaker
import dev.resilience.annotation.RateLimited
import kotlin.coroutines.Continuation
import kotlin.coroutines.startCoroutine
import kotlinx.coroutines.Dispatchers

open class SuspendService {
    @RateLimited(name = "suspending", rate = "1000000000/s")
    @CircuitBreaker(name = "suspending")
    open suspend fun answer(): Boolean = true
}

/** Its dispatcher never switches threads, which would cost more than any guard. */
class SuspendCaller(private val bean: SuspendService) : Runnable {
    override fun run() {
        var answered = false
        suspend { bean.answer() }.startCoroutine(Continuation(Dispatchers.Unconfined) { answered = it.getOrThrow() })
        check(answered)
    }
}
