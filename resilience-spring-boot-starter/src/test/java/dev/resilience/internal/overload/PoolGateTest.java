package dev.resilience.internal.overload;

import static dev.resilience.internal.overload.Queues.awaitWaiters;
import static dev.resilience.internal.overload.Queues.onNewThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.GetConnectionTimeoutException;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.Apps;
import dev.resilience.Entities;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.refusals.RefusalQuery;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** The gate in front of a real pool of two connections. The test takes them, and the clock is manual. */
@ParameterizedClass
@ValueSource(strings = {"com.zaxxer.hikari.HikariDataSource", "com.alibaba.druid.pool.DruidDataSource"})
@org.junit.jupiter.api.Timeout(value = 30, threadMode = org.junit.jupiter.api.Timeout.ThreadMode.SEPARATE_THREAD)
class PoolGateTest {
    @Parameter
    String poolType;

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final List<Connection> taken = new ArrayList<>();
    private Features features;
    private Transactions transactions;
    private JdbcTemplate jdbc;
    private ManualTime clock;
    private Engine engine;

    @EnableAsync
    @EnableTransactionManagement(proxyTargetClass = true)
    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        TaskExecutionAutoConfiguration.class,
        ResilienceAutoConfiguration.class
    })
    @Import({ManualTime.class, Features.class, Transactions.class})
    static class App {
        @Bean
        DataSource pool(@Value("${pool}") String type) {
            String url = "jdbc:h2:mem:" + UUID.randomUUID();
            if (type.contains("hikari")) {
                HikariDataSource pool = new HikariDataSource();
                pool.setJdbcUrl(url);
                pool.setMaximumPoolSize(2);
                return pool;
            }
            DruidDataSource pool = new DruidDataSource();
            pool.setUrl(url);
            pool.setMaxActive(2);
            pool.setMaxWait(30_000);
            return pool;
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entities(DataSource source) {
            return Entities.on(source);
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

    /** A deadline says that somebody waits for the call. Without one, it is a job. */
    static class Features {
        @Degradable(name = "pay", priority = Priority.P0)
        @Timeout("20s")
        public Object pay(Supplier<?> work) {
            return work.get();
        }

        @Degradable(name = "search", priority = Priority.P1)
        @Timeout("20s")
        public Object search(Supplier<?> work) {
            return work.get();
        }

        @Degradable(name = "reviews", priority = Priority.P2, fallback = "none")
        @CircuitBreaker(name = "reviews")
        @Timeout("20s")
        public Object reviews(Supplier<?> work) {
            return work.get();
        }

        @Degradable(name = "index", priority = Priority.P2, fallback = "none")
        public Object index(Supplier<?> work) {
            return work.get();
        }

        public Object none(Supplier<?> work, Throwable cause) {
            return cause;
        }

        @Degradable(name = "tips", priority = Priority.P3, fallback = "again")
        public Object tips(Supplier<?> work) {
            return work.get();
        }

        public Object again(Supplier<?> work) {
            return work.get();
        }

        @Degradable(name = "prices", priority = Priority.P2, stale = "1m", staleScope = "everyone", staleKey = "'all'")
        public Object prices(Supplier<?> work) {
            return work.get();
        }

        @Degradable(name = "stock", priority = Priority.P2, fallback = "unknown")
        public Object stock(Supplier<?> work) {
            return work.get();
        }

        public Object unknown(ArithmeticException cause) {
            return cause;
        }
    }

    static class Transactions {
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public Object plain(Supplier<?> work) {
            return work.get();
        }

        @Transactional("jpa")
        public Object jpa(Supplier<?> work) {
            return work.get();
        }

        @Async
        public void later(Runnable work) {
            work.run();
        }
    }

    interface Mapper {
        @Select("select 1")
        int one();
    }

    @BeforeEach
    void start() {
        TestPropertyValues.of(
                        "pool=" + poolType,
                        "spring.task.execution.pool.core-size=1",
                        "spring.task.execution.pool.queue-capacity=4")
                .applyTo(context);
        context.register(App.class);
        context.refresh();
        features = context.getBean(Features.class);
        transactions = context.getBean(Transactions.class);
        clock = context.getBean(ManualTime.class);
        engine = context.getBean(Engine.class);
        jdbc = new JdbcTemplate(context.getBean(DataSource.class));
        jdbc.execute("create table line(id int)");
    }

    /** Whatever happened, no permit is lost, and none is gained. */
    @AfterEach
    void checkPermitsAndStop() throws SQLException {
        try (context) {
            giveBack();
            engine.resilience().change("shedding.mode", "enforce");
            take(2);
            CompletableFuture<Object> third = waiting(1, () -> features.pay(this::query));
            giveBack();
            assertThat(third.join()).isEqualTo(1);
        }
    }

    private void take(int connections) {
        for (int i = 0; i < connections; i++) {
            taken.add(onNewThread(() -> DataSourceUtils.getConnection(jdbc.getDataSource()))
                    .orTimeout(10, TimeUnit.SECONDS)
                    .join());
        }
    }

    private void giveBack() throws SQLException {
        while (!taken.isEmpty()) {
            taken.remove(0).close();
        }
    }

    private Object query() {
        return jdbc.queryForObject("select 1", Integer.class);
    }

    private CompletableFuture<Object> waiting(int place, Supplier<Object> work) {
        CompletableFuture<Object> result = onNewThread(work);
        awaitWaiters(engine, place);
        return result;
    }

    @Test
    void waitersAreServedByPriority() throws SQLException {
        List<String> served = new CopyOnWriteArrayList<>();
        Function<String, Object> serve = name -> transactions.plain(() -> served.add(name));
        take(2);
        List<CompletableFuture<Object>> calls = List.of(
                waiting(1, () -> features.reviews(() -> serve.apply("P2"))),
                waiting(2, () -> serve.apply("none")),
                waiting(3, () -> features.search(() -> serve.apply("P1"))),
                waiting(4, () -> features.pay(() -> serve.apply("P0"))));
        taken.remove(0).close();
        calls.forEach(CompletableFuture::join);

        assertThat(served).containsExactly("P0", "P1", "none", "P2");
    }

    @Test
    void aRefusalReachesTheFallbackThroughEveryLibraryAndIsNoFailure() throws Exception {
        SqlSessionFactoryBean myBatis = new SqlSessionFactoryBean();
        myBatis.setDataSource(jdbc.getDataSource());
        myBatis.getObject().getConfiguration().addMapper(Mapper.class);
        Mapper mapper = new SqlSessionTemplate(myBatis.getObject()).getMapper(Mapper.class);
        RefusalLog refusals = context.getBean(RefusalLog.class);
        refusals.enable();
        take(2);
        List<CompletableFuture<Object>> calls = List.of(
                waiting(1, () -> features.reviews(this::query)),
                waiting(2, () -> features.reviews(() -> transactions.plain(this::query))),
                waiting(3, () -> features.reviews(() -> transactions.jpa(this::query))),
                waiting(4, () -> features.reviews(mapper::one)));
        clock.advance(Duration.ofMillis(1100));

        assertThat(calls).allSatisfy(call -> assertThat(call.join()).isInstanceOf(OverloadedException.class));
        assertThat(Apps.count(engine, Kind.FEATURE, "reviews", "shed")).isEqualTo(4);
        assertThat(refusals.search(new RefusalQuery("overloaded Features.reviews"))
                        .matches())
                .isEqualTo(4);
        assertThat(Apps.count(engine, Kind.CIRCUIT_BREAKER, "reviews", "failure"))
                .isZero();
    }

    @Test
    void aCallThatHasWrittenAndAJobAreNeverRefused() throws SQLException {
        CompletableFuture<Object> written = waiting(
                1,
                () -> features.search(() -> {
                    jdbc.update("insert into line values (1)");
                    take(2);
                    return query();
                }));
        CompletableFuture<Object> job = waiting(2, () -> features.index(this::query));
        clock.advance(Duration.ofSeconds(10));
        giveBack();

        assertThat(written.join()).isEqualTo(1);
        assertThat(job.join()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"prices", "stock"})
    void afterAWriteAPartWaitsUnlessItIsSureOfAnAnswer(String part) throws SQLException {
        CompletableFuture<Object> page = waiting(
                1,
                () -> features.search(() -> {
                    jdbc.update("insert into line values (1)");
                    take(2);
                    return part.equals("prices") ? features.prices(this::query) : features.stock(this::query);
                }));
        clock.advance(Duration.ofSeconds(10));
        giveBack();

        assertThat(page.join()).isEqualTo(1);
    }

    @Test
    void theFallbackOfAPartThatWasRefusedAfterAWriteIsNotRefusedInTurn() throws SQLException {
        CompletableFuture<Object> page = waiting(
                1,
                () -> features.search(() -> {
                    jdbc.update("insert into line values (1)");
                    take(2);
                    return features.tips(this::query);
                }));
        clock.advance(Duration.ofMillis(1100));
        await().until(() -> Apps.count(engine, Kind.FEATURE, "tips", "fallback") == 1);
        awaitWaiters(engine, 1);
        clock.advance(Duration.ofSeconds(10));
        giveBack();

        assertThat(page.join()).isEqualTo(1);
    }

    @Test
    void aCallThatComesToAFullPoolAfterItsDeadlineTakesNoPermit() {
        take(2);

        assertThatThrownBy(() -> features.pay(() -> {
                    clock.advance(Duration.ofSeconds(21));
                    return query();
                }))
                .isInstanceOf(DeadlineExceededException.class);
        awaitWaiters(engine, 0);
    }

    @Test
    void startUpWorkThatBorrowsTwiceKeepsNoConnectionFromLaterWork() {
        transactions.plain(() -> transactions.plain(this::query));
        take(1);

        assertThat(query()).isEqualTo(1);
    }

    @Test
    void anAsyncTaskWaitsUntilItsExecutorsQueueIsLong() throws SQLException {
        BlockingQueue<Object> results = new LinkedBlockingQueue<>();
        Runnable submit = () -> features.search(() -> {
            transactions.later(() -> results.add(features.index(this::query)));
            return null;
        });
        take(2);
        submit.run();
        awaitWaiters(engine, 1);
        clock.advance(Duration.ofSeconds(5));
        IntStream.range(0, 4).forEach(task -> submit.run());
        assertThat(results).isEmpty();
        // The first task ends, and the next finds the pool full again, with three tasks behind it.
        CompletableFuture<Void> release = new CompletableFuture<>();
        CompletableFuture<Object> holder = waiting(2, () -> features.reviews(() -> transactions.plain(release::join)));
        taken.remove(0).close();
        await().until(() -> results.size() == 1);
        awaitWaiters(engine, 1);
        clock.advance(Duration.ofMillis(1100));
        await().until(() -> results.size() == 2);
        release.complete(null);
        holder.join();
        giveBack();
        await().until(() -> results.size() == 5);

        assertThat(results)
                .map(result -> result instanceof OverloadedException)
                .containsExactly(false, true, false, false, false);
    }

    @Test
    void callsThatBorrowTwiceDoNotDeadlockAFullPool() {
        Supplier<Object> nested = () -> features.pay(() -> transactions.plain(() -> {
            LockSupport.parkNanos(2_000_000);
            return transactions.plain(this::query);
        }));
        assertThat(nested.get()).isEqualTo(1);

        assertThat(Stream.generate(() -> onNewThread(nested)).limit(20).toList())
                .allSatisfy(call -> assertThat(call.join()).isEqualTo(1));
    }

    @Test
    void aDeadlineThePoolsTimeoutAndAnInterruptEachEndAWait() {
        take(2);
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        CompletableFuture<Object> interrupted = waiting(1, () -> {
            thread.complete(Thread.currentThread());
            assertThatThrownBy(this::query).hasRootCauseInstanceOf(InterruptedException.class);
            return Thread.interrupted();
        });
        CompletableFuture<Object> unranked = waiting(2, this::query);
        thread.join().interrupt();
        assertThat(interrupted.join()).isEqualTo(true);
        clock.advance(Duration.ofSeconds(31));
        assertThatThrownBy(unranked::join)
                .hasRootCauseInstanceOf(
                        poolType.contains("hikari")
                                ? SQLTransientConnectionException.class
                                : GetConnectionTimeoutException.class);

        if (jdbc.getDataSource() instanceof DruidDataSource druid) {
            CompletableFuture<Object> brief = waiting(1, () -> catchThrowable(() -> druid.getConnection(50)));
            clock.advance(Duration.ofMillis(51));
            assertThat(brief.join()).isInstanceOf(GetConnectionTimeoutException.class);
        }

        engine.resilience().define(Kind.TIMEOUT, "short", Map.of("duration", "100ms"));
        CompletableFuture<Object> timed =
                waiting(1, () -> engine.resilience().guard("short").call(() -> features.pay(this::query)));
        clock.advance(Duration.ofMillis(101));
        assertThatThrownBy(timed::join).hasCauseInstanceOf(DeadlineExceededException.class);
    }

    @Test
    void shadowModeCountsAndLeavesTheWaitingToThePool() throws SQLException {
        engine.resilience().change("shedding.mode", "shadow");
        take(2);
        CompletableFuture<Object> call = waiting(1, () -> features.reviews(this::query));
        clock.advance(Duration.ofMillis(1100));
        giveBack();

        assertThat(call.join()).isEqualTo(1);
        assertThat(Apps.count(engine, Kind.FEATURE, "reviews", "shadowed")).isEqualTo(1);
        assertThat(Apps.count(engine, Kind.FEATURE, "reviews", "shed")).isZero();
    }
}
