package com.example.shop

import dev.resilience.annotation.CircuitBreaker
import dev.resilience.annotation.Degradable
import dev.resilience.annotation.RateLimited
import dev.resilience.annotation.Timeout
import dev.resilience.core.RateLimitedException
import java.io.IOException
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.getBean
import org.springframework.stereotype.Service

/** The build runs this class alone, without kotlinx-coroutines-reactor. */
class WithoutReactor {
    @Service
    class Limited {
        @Degradable
        @RateLimited("1/h", per = "#id")
        suspend fun get(id: String): String = id.also { yield() }

        @CircuitBreaker(fallback = "spare")
        fun plain(): Result<String> = Result.failure(IOException())

        fun spare() = Result.success("spare")
    }

    @Service
    class TooMuch {
        @Timeout("1s") suspend fun timed() = 1

        @Timeout("1s") fun flow() = flowOf(1)
    }

    @Service
    class AlsoTooMuch {
        @RateLimited("1/s", maxWait = "1s") suspend fun waits() = 1

        @Degradable(fallback = Degradable.EMPTY) suspend fun degrades() = listOf(1)
    }

    @Test
    fun aLimitAndAFailedResultWork() = blocking {
        start(Limited::class).use { app ->
            val bean = app.getBean<Limited>()
            assertThat(bean.get("a")).isEqualTo("a")
            assertThat(failureOf { bean.get("a") }).isInstanceOf(RateLimitedException::class.java)
            assertThat(bean.plain().getOrThrow()).isEqualTo("spare")
        }
    }

    @Test
    fun anythingMoreStopsStartUpAndNamesTheDependency() {
        val mistakes = mistakesIn(TooMuch::class, AlsoTooMuch::class)
        for (function in listOf("timed", "flow", "waits", "degrades")) {
            assertThat(mistakes).containsPattern("TooMuch.$function\\(\\): .*kotlinx-coroutines-reactor")
        }
    }
}
