package com.example.shop

import dev.resilience.autoconfigure.ResilienceAutoConfiguration
import kotlin.reflect.KClass
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.catchThrowable
import org.springframework.boot.WebApplicationType
import org.springframework.boot.autoconfigure.ImportAutoConfiguration
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder
import org.springframework.context.ConfigurableApplicationContext
import reactor.core.publisher.Hooks

@ImportAutoConfiguration(AopAutoConfiguration::class, ResilienceAutoConfiguration::class)
class OnlyTheStarter

fun start(vararg beans: KClass<*>, settings: List<String> = emptyList()): ConfigurableApplicationContext =
    SpringApplicationBuilder(OnlyTheStarter::class.java, *beans.map { it.java }.toTypedArray())
        .web(WebApplicationType.NONE)
        .properties(*settings.toTypedArray())
        .run()

/** The messages with which start-up stops. */
fun mistakesIn(vararg beans: KClass<*>): String =
    generateSequence(catchThrowable { start(*beans).close() }) { it.cause }.joinToString("\n") { it.message.orEmpty() }

fun blocking(test: suspend CoroutineScope.() -> Unit) = runBlocking(block = test)

/** The starter turns this on in some applications. Reactor then clears thread-locals that a subscriber's context lacks. */
fun withAutomaticPropagation(test: () -> Unit) {
    Hooks.enableAutomaticContextPropagation()
    try {
        test()
    } finally {
        Hooks.disableAutomaticContextPropagation()
    }
}

inline fun failureOf(call: () -> Any?): Throwable? = runCatching(call).exceptionOrNull()
