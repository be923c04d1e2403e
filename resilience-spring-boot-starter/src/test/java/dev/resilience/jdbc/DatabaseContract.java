package dev.resilience.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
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
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What a timeout does to a real database, behind a pool of one connection. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@org.junit.jupiter.api.Timeout(60)
abstract class DatabaseContract {
    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private ManualTime clock;
    private JdbcTemplate jdbc;
    private EntityManager entities;
    private HikariDataSource pool;
    private Guarded guarded;

    abstract String url();

    String endlessQuery() {
        return "select count(*) from system_range(1, 100000000000) where mod(x, 7) = 9";
    }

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
            var factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(source);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Line.class.getName()));
            return factory;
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

        @Transactional(readOnly = true)
        public Object reading(Callable<?> work) throws Exception {
            return work.call();
        }

        @Timeout(value = "1h", detach = true)
        public Object apart(Callable<?> work) throws Exception {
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
        jdbc.execute("create table line(id int)");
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

    private int insert() {
        return jdbc.update("insert into line values (1)");
    }

    private Object hang() {
        return jdbc.queryForList(endlessQuery());
    }

    private int rows() {
        return jdbc.queryForObject("select count(*) from line", Integer.class);
    }

    private String overrun() {
        clock.advance(Duration.ofMillis(100));
        return "late";
    }

    /** The second timer is that of the statement, or of the wait for the pool. */
    private Throwable stuck(ThrowingCallable call) {
        return Apps.whileTimePasses(clock, 2, () -> catchThrowable(call));
    }

    private void awaitDetachedWork() {
        while (clock.timers() > 0) {
            Thread.onSpinWait();
        }
    }

    private static void afterCommit(Runnable callback) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                callback.run();
            }
        });
    }

    @Test
    void aRunningStatementIsCancelledAndItsConnectionServesAgain() throws SQLException {
        Connection before = physical();
        assertThat(stuck(() -> guarded.inTransaction(() -> insert() + "" + hang())))
                .isInstanceOf(DeadlineExceededException.class)
                .cause()
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("57014"));
        assertThat(rows()).isZero();
        assertThat(physical()).isSameAs(before);
    }

    private Connection physical() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return connection.unwrap(Connection.class);
        }
    }

    @Test
    void aJpaQueryIsCancelled() {
        assertThat(stuck(() -> guarded.inJpa(
                        () -> entities.createNativeQuery(endlessQuery()).getResultList())))
                .isInstanceOf(DeadlineExceededException.class)
                .hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void aWaitForThePoolEnds() throws SQLException {
        try (Connection only = pool.getConnection()) {
            assertThat(stuck(() -> guarded.timed(this::rows)))
                    .isInstanceOf(DeadlineExceededException.class)
                    .hasRootCauseInstanceOf(InterruptedException.class);
            assertThat(only.isValid(5)).isTrue();
        }
    }

    @Test
    void aTransactionThatOverrunsIsRolledBack() {
        assertThatThrownBy(() -> guarded.inTransaction(() -> insert() + overrun()))
                .isInstanceOf(DeadlineExceededException.class);
        assertThatThrownBy(() -> guarded.inJpa(() -> {
                    entities.persist(new Line());
                    entities.flush();
                    return overrun();
                }))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
    }

    @Test
    void aTransactionWithoutSpringKeepsTheSameRule() throws Exception {
        assertThatThrownBy(() -> guarded.timed(() -> byHand(this::overrun)))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
        assertThat(guarded.timed(() -> byHand(() -> "committed ") + overrun())).isEqualTo("committed late");
        assertThat(rows()).isOne();
    }

    private String byHand(Callable<String> beforeCommit) throws Exception {
        try (Connection connection = pool.getConnection();
                var statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            try {
                statement.execute("insert into line values (1)");
                String result = beforeCommit.call();
                connection.commit();
                return result;
            } finally {
                connection.setAutoCommit(true);
            }
        }
    }

    @Test
    void aCallThatCommittedReturnsItsResultAndItsCallbacksRunToTheirEnd() throws Exception {
        Object result = guarded.inJpa(() -> {
            entities.persist(new Line());
            afterCommit(() -> {
                overrun();
                assertThat(Thread.currentThread().isInterrupted()).isFalse();
                assertThat(rows()).isOne();
            });
            return "placed";
        });
        assertThat(result).isEqualTo("placed");
    }

    @Test
    void aDetachedCallerWaitsForACommitThatBeganInTime() throws Exception {
        assertThat(guarded.detached(() -> {
                    afterCommit(() -> clock.advance(Duration.ofSeconds(5)));
                    return insert();
                }))
                .isEqualTo(1);
        assertThat(rows()).isOne();
    }

    @Test
    void detachedWorkDoesNotCommitBehindItsCallersBack() {
        CompletableFuture<String> callerLeft = new CompletableFuture<>();
        assertThatThrownBy(() -> guarded.detached(() -> insert() + overrun() + callerLeft.join()))
                .isInstanceOf(DeadlineExceededException.class);
        callerLeft.complete("left");
        assertThat(rows()).isZero(); // It waits for the only connection.
        awaitDetachedWork();
    }

    @Test
    void detachRefusesToLeaveItsCallersTransaction() {
        assertThatThrownBy(() -> guarded.untimed(() -> guarded.detached(this::insert)))
                .hasMessageContaining("caller's open transaction");
    }

    @Test
    void noStatementStartsLate() {
        assertThatThrownBy(() -> guarded.timed(() -> overrun() + insert()))
                .isInstanceOf(DeadlineExceededException.class);
        assertThatThrownBy(() -> guarded.untimed(() -> guarded.timed(() -> overrun() + hang())))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
    }

    @Test
    void aWaitBetweenStatementsIsStillInterrupted() {
        // Spring commits after a checked exception, such as the InterruptedException here.
        assertThatThrownBy(() -> guarded.inTransaction(() -> {
                    insert();
                    overrun();
                    new CountDownLatch(1).await();
                    return "never";
                }))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
    }

    @Test
    void aCancelledStatementInACallersTransactionGetsNoFallbackAndNoSilentCommit() {
        assertThat(stuck(() -> guarded.untimed(() -> insert() + "" + guarded.optional(this::hang))))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(stuck(() ->
                        guarded.untimedJpa(() -> insert() + "" + catchThrowable(() -> guarded.timed(this::hang)))))
                .isNotNull();
        assertThat(rows()).isZero();
    }

    @Test
    void thePoolsMetricsStillSeeThePool() throws SQLException {
        try (Connection only = pool.getConnection()) {
            assertThat(context.getBean(DataSourcePoolMetadataProvider.class)
                            .getDataSourcePoolMetadata(pool)
                            .getActive())
                    .isOne();
            assertThat(only.isClosed()).isFalse();
        }
    }

    @Test
    void aTransactionManagerThatIsNoBeanDoesNotCommitLate() throws Exception {
        TransactionTemplate own = new TransactionTemplate(new JdbcTransactionManager(pool));
        assertThatThrownBy(() -> guarded.timed(() -> own.execute(status -> insert() + overrun())))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
        assertThat(guarded.timed(() -> own.execute(status -> insert()) + overrun()))
                .isEqualTo("1late");
        assertThat(rows()).isOne();
    }

    private static Object fail() {
        throw new IllegalStateException("failed");
    }

    @Test
    void anAttemptThatCommittedIsNotRepeated() {
        List<Callable<?>> attempts = List.of(
                () -> guarded.timed(() -> guarded.untimed(this::insert) + overrun() + rows()),
                () -> guarded.untimed(() -> {
                    afterCommit(DatabaseContract::fail);
                    return insert();
                }),
                () -> guarded.detached(this::insert) + "" + fail(),
                () -> guarded.retried(() -> byHand(() -> "") + fail()));
        for (Callable<?> attempt : attempts) {
            assertThatThrownBy(() -> guarded.retried(attempt))
                    .isInstanceOfAny(DeadlineExceededException.class, IllegalStateException.class);
            assertThat(jdbc.update("delete from line")).isOne();
        }
    }

    @Test
    void anAttemptThatOnlyReadOrRolledBackIsRepeated() throws Exception {
        AtomicInteger attempts = new AtomicInteger();
        guarded.retried(() -> guarded.reading(this::rows) + ""
                + guarded.inTransaction(() -> insert() + "" + (attempts.incrementAndGet() < 2 ? fail() : "")));
        assertThat(attempts).hasValue(2);
        assertThat(rows()).isOne();
    }

    /** This is where a {@code @TransactionalEventListener} runs. */
    @Test
    void onceATransactionHasEndedCallsAreRetriedAndDetached() throws Exception {
        AtomicInteger attempts = new AtomicInteger();
        guarded.untimed(() -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCompletion(int status) {
                    assertThatCode(() -> guarded.retried(
                                    () -> guarded.apart(() -> attempts.incrementAndGet() < 2 ? fail() : "sent")))
                            .doesNotThrowAnyException();
                }
            });
            return insert();
        });
        assertThat(attempts).hasValue(2);
    }

    @Test
    void detachedWorkThatAnOuterDeadlineEndedStaysEnded() throws Exception {
        CompletableFuture<String> callerLeft = new CompletableFuture<>();
        CompletableFuture<Throwable> write = new CompletableFuture<>();
        assertThat(guarded.timed(() -> {
                    guarded.untimed(this::insert);
                    return catchThrowable(() -> guarded.apart(() -> overrun()
                            + callerLeft.join()
                            + write.complete(catchThrowable(() -> guarded.untimed(this::insert)))));
                }))
                .isInstanceOf(DeadlineExceededException.class);
        callerLeft.complete("left");
        assertThat(write.get()).isNotNull();
        assertThat(rows()).isOne();
        awaitDetachedWork();
    }

    @Test
    void anInterruptedCallerOfDetachedWorkLearnsItsResultAndKeepsTheFlag() throws Exception {
        Thread caller = Thread.currentThread();
        assertThat(guarded.detached(() -> {
                    caller.interrupt();
                    return insert();
                }))
                .isEqualTo(1);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(rows()).isOne();
    }

    /** From Java 21 this is a virtual thread, whose socket an interrupt would close. */
    @Test
    void aDetachedQueryIsCancelledAndItsConnectionServesAgain() throws SQLException {
        Connection before = physical();
        int rows = Apps.whileTimePasses(clock, 3, () -> {
            assertThatThrownBy(() -> guarded.detached(() -> insert() + "" + hang()))
                    .isInstanceOf(DeadlineExceededException.class);
            return rows();
        });
        assertThat(rows).isZero();
        assertThat(physical()).isSameAs(before);
        awaitDetachedWork();
    }
}
