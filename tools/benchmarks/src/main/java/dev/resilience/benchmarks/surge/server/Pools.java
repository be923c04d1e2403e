package dev.resilience.benchmarks.surge.server;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import io.r2dbc.h2.H2ConnectionFactory;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** The connection pools. Each has its library's defaults, apart from its size. */
class Pools {
    /** H2 would give up on a row lock after 2 s. Other databases wait for much longer. */
    private static final String URL = "jdbc:h2:mem:surge;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=50000";

    private final int size;

    Pools(@Value("${connections:" + Backend.CONNECTIONS + "}") int size) {
        this.size = size;
    }

    @Bean
    @Primary
    @ConditionalOnProperty(name = "druid", havingValue = "false", matchIfMissing = true)
    HikariDataSource dataSource() {
        return hikari(size);
    }

    @Bean
    @Primary
    @ConditionalOnProperty("druid")
    DruidDataSource druidDataSource() {
        DruidDataSource pool = new DruidDataSource();
        pool.setUrl(URL);
        pool.setMaxActive(size);
        pool.setValidationQuery("select 1");
        return pool;
    }

    @Bean
    @ConditionalOnProperty("report-pool")
    HikariDataSource reportPool() {
        return hikari(Backend.REPORTS);
    }

    @Bean
    @ConditionalOnProperty("r2dbc")
    ConnectionPool connectionFactory() {
        return new ConnectionPool(ConnectionPoolConfiguration.builder(H2ConnectionFactory.inMemory("reactive"))
                .initialSize(size)
                .maxSize(size)
                .build());
    }

    private static HikariDataSource hikari(int size) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(URL);
        pool.setMaximumPoolSize(size);
        return pool;
    }
}
