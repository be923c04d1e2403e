package com.example.shop

import dev.resilience.core.Guard
import dev.resilience.core.contract.KotlinShapes
import dev.resilience.core.internal.engine.LambdaGuard
import dev.resilience.internal.kotlin.Coroutines
import dev.resilience.internal.kotlin.Flows
import dev.resilience.internal.kotlin.SuspendFunction
import java.util.concurrent.CompletableFuture
import java.util.function.Function
import java.util.function.Supplier
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.single
import kotlinx.coroutines.future.await
import kotlinx.coroutines.future.future
import org.aopalliance.intercept.MethodInterceptor
import org.springframework.aop.framework.ProxyFactory

private typealias Reply = Supplier<CompletableFuture<String>>

/**
 * Plays the core's scenarios through the starter's adapters for coroutines. A scenario defines its guards as it goes,
 * on a manual clock, so its plan takes the place of the one that annotations would give.
 */
class ContractShapes : KotlinShapes {
    open class Dependency {
        // A copy, because await() cancels its future.
        open suspend fun get(work: Reply): String? = work.get().copy().await()
    }

    override fun suspending(guard: Guard, work: Reply, fallback: Function<Throwable, String>?): CompletableFuture<String?> {
        val factory = ProxyFactory(Dependency())
        factory.addAdvice(MethodInterceptor { Coroutines.await(it) })
        factory.addAdvice(MethodInterceptor { invocation ->
            val function = SuspendFunction.of(invocation.method)
            function.guard(
                { (guard as LambdaGuard).newCall(work, fallback) },
                { function.call(invocation.`this`, invocation.arguments) },
                invocation.arguments.last())
        })
        return start { (factory.proxy as Dependency).get(work) }
    }

    @Suppress("UNCHECKED_CAST")
    override fun flow(guard: Guard, work: Reply, fallback: Function<Throwable, String>?): CompletableFuture<String?> {
        val guarded = Flows.guard(
            { (guard as LambdaGuard).newCall(null, fallback?.andThen { flowOf(it) }) },
            { flow { emit(Dependency().get(work)) } })
        return start { (guarded as Flow<String>).single() }
    }

    /** Unconfined, so that each step of a scenario has ended when it returns. */
    private fun start(call: suspend () -> String?) = CoroutineScope(Dispatchers.Unconfined).future { call() }
}
