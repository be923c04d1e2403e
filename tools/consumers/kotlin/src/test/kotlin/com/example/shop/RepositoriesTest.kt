package com.example.shop

import dev.resilience.annotation.RateLimited
import dev.resilience.core.RefusedException
import io.r2dbc.spi.ConnectionFactories
import io.r2dbc.spi.ConnectionFactory
import kotlinx.coroutines.flow.toList
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.getBean
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Configuration
import org.springframework.data.annotation.Id
import org.springframework.data.r2dbc.config.AbstractR2dbcConfiguration
import org.springframework.data.r2dbc.repository.config.EnableR2dbcRepositories
import org.springframework.data.repository.NoRepositoryBean
import org.springframework.data.repository.kotlin.CoroutineCrudRepository
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.r2dbc.core.await

/** Guards on Spring Data's coroutine repositories. */
@org.junit.jupiter.api.Timeout(60)
class RepositoriesTest {
    data class Item(@Id val id: Long?, val name: String)

    @NoRepositoryBean
    @RateLimited("1/h")
    interface Base<T : Any> : CoroutineCrudRepository<T, Long>

    interface Items : Base<Item>

    @Configuration
    @EnableR2dbcRepositories(considerNestedRepositories = true)
    class Database : AbstractR2dbcConfiguration() {
        @Bean
        override fun connectionFactory(): ConnectionFactory = ConnectionFactories.get("r2dbc:h2:mem:///items;DB_CLOSE_DELAY=-1")
    }

    @Test
    fun inheritedFunctionsAndFlowsAreGuarded() = start(Database::class).use { app ->
        blocking {
            app.getBean<DatabaseClient>().sql("create table item (id bigint auto_increment primary key, name text)").await()
            val items = app.getBean<Items>()
            val saved = items.save(Item(null, "teapot"))
            assertThat(items.findAll().toList()).containsExactly(saved)
            assertThat(items.findById(9)).isNull()
            assertThat(failureOf { items.findById(9) }).isInstanceOf(RefusedException::class.java).hasMessageContaining("items-find-by-id")
            assertThat(failureOf { items.findAll().toList() }).isInstanceOf(RefusedException::class.java)
        }
    }
}
