package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.Entities;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.ManualTime;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.time.Duration;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.ExecutorType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A real database behind a pool of one connection, and guards to use it in. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@org.junit.jupiter.api.Timeout(60)
abstract class DatabaseFixture {
    final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    ManualTime clock;
    JdbcTemplate jdbc;
    EntityManager entities;
    HikariDataSource pool;
    Guarded guarded;

    abstract String url();

    @Entity(name = "line")
    static class Line {
        @Id
        int id = 1;
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        DataSourceAutoConfiguration.class,
        dev.resilience.autoconfigure.ResilienceAutoConfiguration.class
    })
    @Import({ManualTime.class, Guarded.class})
    static class App {
        @Bean
        LocalContainerEntityManagerFactoryBean entities(DataSource source) {
            return Entities.on(source, Line.class.getName());
        }

        @Bean
        @Primary
        JdbcTransactionManager plain(DataSource source) {
            return new JdbcTransactionManager(source);
        }

        @Bean
        JpaTransactionManager jpa(@Qualifier("entities") EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    static class Guarded {
        @Timeout("100ms")
        public Object timed(Callable<?> work) throws Exception {
            return work.call();
        }

        @Timeout("100ms")
        @Transactional
        public Object inTransaction(Callable<?> work) throws Exception {
            return work.call();
        }

        @Timeout("100ms")
        @Transactional("jpa")
        public Object inJpa(Callable<?> work) throws Exception {
            return work.call();
        }

        @Timeout(value = "100ms", detach = true)
        @Transactional
        public Object detached(Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "0ms")
        public Object retried(Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "0ms", idempotent = true)
        public Object repeatable(Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "0ms")
        public Object retriedWith(Object argument, Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "0ms")
        @Transactional(value = "jpa", propagation = Propagation.REQUIRES_NEW)
        public Object retriedInNewTransaction(Object argument, Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "0ms")
        public Mono<Object> retriedOnScheduler(Callable<Object> work) {
            // Without hide(), Reactor may interrupt the thread of a callable that fails at once. A manual clock would
            // start the retry on that thread.
            return Mono.fromCallable(work).hide().subscribeOn(Schedulers.boundedElastic());
        }

        @Transactional(readOnly = true)
        public Object reading(Callable<?> work) throws Exception {
            return work.call();
        }

        @Timeout(value = "1h", detach = true)
        public Object detachedWithoutTransaction(Callable<?> work) throws Exception {
            return work.call();
        }

        @Degradable(fallback = "nothing")
        @Timeout("100ms")
        public Object optional(Callable<?> work) throws Exception {
            return work.call();
        }

        public Object nothing() {
            return "fallback";
        }

        @Transactional
        public Object untimed(Callable<?> work) throws Exception {
            return work.call();
        }

        @Transactional("jpa")
        public Object untimedJpa(Callable<?> work) throws Exception {
            return work.call();
        }
    }

    @BeforeAll
    void start() {
        TestPropertyValues.of(
                        "spring.datasource.url=" + url(),
                        "spring.datasource.username=shop",
                        "spring.datasource.hikari.maximum-pool-size=1")
                .applyTo(context);
        context.register(App.class);
        context.refresh();
        clock = context.getBean(ManualTime.class);
        pool = context.getBean(HikariDataSource.class);
        guarded = context.getBean(Guarded.class);
        jdbc = new JdbcTemplate(pool);
        entities = SharedEntityManagerCreator.createSharedEntityManager(context.getBean(EntityManagerFactory.class));
        jdbc.execute("create table if not exists line(id int)");
    }

    @AfterEach
    void nothingIsLeftBehind() {
        assertThat(Thread.interrupted()).isFalse();
        assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
        assertThat(clock.timers()).isZero();
        jdbc.update("delete from line");
    }

    @AfterAll
    void stop() {
        context.close();
    }

    int insert() {
        return jdbc.update("insert into line values (1)");
    }

    int rows() {
        return jdbc.queryForObject("select count(*) from line", Integer.class);
    }

    String overrun() {
        clock.advance(Duration.ofMillis(100));
        return "late";
    }

    void awaitDetachedWork() {
        await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(1)).until(() -> clock.timers() == 0);
    }

    interface Lines {
        @Select("select count(*) from line")
        int count();

        @Insert("insert into line values (1)")
        int add();
    }

    Lines myBatis(ExecutorType type) throws Exception {
        SqlSessionFactoryBean factory = new SqlSessionFactoryBean();
        factory.setDataSource(pool);
        factory.getObject().getConfiguration().addMapper(Lines.class);
        return new SqlSessionTemplate(factory.getObject(), type).getMapper(Lines.class);
    }

    static void afterCommit(Runnable callback) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                callback.run();
            }
        });
    }
}
