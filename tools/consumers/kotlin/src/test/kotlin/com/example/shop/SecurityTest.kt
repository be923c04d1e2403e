package com.example.shop

import dev.resilience.annotation.Degradable
import dev.resilience.annotation.RateLimited
import dev.resilience.core.RefusedException
import java.io.IOException
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.reactor.asCoroutineContext
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.springframework.beans.factory.getBean
import org.springframework.context.annotation.Configuration
import org.springframework.security.access.AccessDeniedException
import org.springframework.security.access.prepost.PostAuthorize
import org.springframework.security.access.prepost.PreAuthorize
import org.springframework.security.authentication.TestingAuthenticationToken
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity
import org.springframework.security.core.context.ReactiveSecurityContextHolder
import org.springframework.stereotype.Service

/** Guarded coroutines under method security. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@org.junit.jupiter.api.Timeout(60)
class SecurityTest {
    @Configuration
    @EnableReactiveMethodSecurity
    class Secured

    @Service
    class Accounts {
        var down = false

        private suspend fun load(owner: String) = owner.also { delay(1); if (down) throw IOException() }

        @PreAuthorize("authentication.name == 'ann'") @Degradable(stale = "1h", fallback = "unknown")
        suspend fun before(owner: String) = load(owner)

        @PostAuthorize("returnObject == authentication.name") @Degradable(stale = "1h", fallback = "unknown")
        suspend fun after(owner: String) = load(owner)

        @PreAuthorize("authentication.name == 'ann'") @Degradable(fallback = "none")
        fun entries() = flow { emit(load("entry")) }

        @PreAuthorize("authentication.name != 'eve'") @RateLimited("1/h", per = "user")
        suspend fun limited() = "ok"

        suspend fun unknown() = "unknown"

        fun none() = flowOf("none")
    }

    private val app = start(Secured::class, Accounts::class)
    private val accounts = app.getBean<Accounts>()

    @AfterAll fun stop() = app.close()

    private fun <T> login(user: String, call: suspend () -> T): T = runBlocking(
        ReactiveSecurityContextHolder.withAuthentication(TestingAuthenticationToken(user, "", "ROLE_USER")).asCoroutineContext()
    ) { call() }

    private fun assertDenied(user: String, call: suspend () -> Any?) {
        assertThat(failureOf { login(user, call) }).isInstanceOf(AccessDeniedException::class.java)
    }

    @Test
    fun aDeniedCallerGetsNoStaleValueAndNoFallback() {
        for (get in listOf<suspend (String) -> String>({ accounts.before(it) }, { accounts.after(it) })) {
            accounts.down = false
            assertThat(login("ann") { get("ann") }).isEqualTo("ann")
            accounts.down = true
            assertThat(login("ann") { get("ann") }).isEqualTo("ann")
            assertDenied("eve") { get("ann") }
            assertDenied("eve") { get("bob") }
        }
        assertThat(login("ann") { accounts.entries().toList() }).containsExactly("none")
        assertDenied("eve") { accounts.entries().toList() }
    }

    @Test
    fun aLimitCountsByTheCoroutinesUser() {
        repeat(2) { assertDenied("eve") { accounts.limited() } }
        assertThat(listOf("ann", "bob").map { login(it) { accounts.limited() } }).containsExactly("ok", "ok")
        assertThat(failureOf { login("ann") { accounts.limited() } }).isInstanceOf(RefusedException::class.java)
    }
}
