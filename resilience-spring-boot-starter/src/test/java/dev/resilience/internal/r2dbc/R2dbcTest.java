package dev.resilience.internal.r2dbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.Engine;
import dev.resilience.testing.FaultyRelay;
import dev.resilience.testing.ThrowawayPostgres;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.postgresql.PostgresqlConnectionConfiguration;
import io.r2dbc.postgresql.PostgresqlConnectionFactory;
import io.r2dbc.postgresql.api.PostgresqlConnection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Result;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ContextConsumer;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

@org.junit.jupiter.api.Timeout(60)
class R2dbcTest {
    @RegisterExtension
    static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    private static final Mono<Long> FAIL = Mono.error(new IllegalStateException("later"));

    private final AtomicInteger attempts = new AtomicInteger();
    private FaultyRelay relay;
    private JdbcTemplate direct;
    private Guarded guarded;
    private DatabaseClient client;
    private TransactionalOperator transactions;
    private ManualTime clock;
    private ConnectionPool pool;
    private final CompletableFuture<Boolean> thaw = new CompletableFuture<>();

    static class Guarded {
        @Retry(backoff = "0ms")
        public Mono<Long> retried(Supplier<Mono<Long>> work) {
            return work.get();
        }

        @Retry(backoff = "0ms", idempotent = true)
        public Mono<Long> repeatable(Supplier<Mono<Long>> work) {
            return work.get();
        }

        @Retry(backoff = "0ms")
        @Timeout("100ms")
        public Mono<Long> timed(Supplier<Mono<Long>> work) {
            return work.get();
        }

        @Retry(backoff = "0ms")
        public Long blocking(Supplier<Mono<Long>> work) {
            return work.get().block();
        }

        @Retry(backoff = "0ms")
        public CompletableFuture<Long> future(Supplier<Mono<Long>> work) {
            return work.get().toFuture();
        }

        @Timeout("100ms")
        public Mono<Long> once(Supplier<Mono<Long>> work) {
            return work.get();
        }

        @Timeout("100ms")
        public CompletableFuture<Long> onceAsFuture(Supplier<Mono<Long>> work) {
            return work.get().toFuture();
        }

        @Timeout("100ms")
        public Long onceBlocking(Supplier<Mono<Long>> work) {
            return work.get().block();
        }

        @CircuitBreaker(name = "database")
        public Mono<Long> hiding(Supplier<Mono<Long>> work) {
            return work.get().onErrorMap(dropped -> new BizException());
        }
    }

    static class BizException extends RuntimeException {}

    @RestControllerAdvice
    static class Handlers {
        @ExceptionHandler
        void business(BizException error) {}
    }

    @BeforeEach
    void start() throws Exception {
        relay = new FaultyRelay(postgres.port());
        direct = new JdbcTemplate(new DriverManagerDataSource(postgres.url(), "shop", ""));
        direct.execute("drop table if exists line; create table line(id int)");
    }

    @AfterEach
    void stop() throws Exception {
        thaw.complete(false);
        relay.close();
        direct.queryForList("select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'");
        Hooks.disableAutomaticContextPropagation();
    }

    private PostgresqlConnectionFactory driver() {
        return new PostgresqlConnectionFactory(PostgresqlConnectionConfiguration.builder()
                .host("127.0.0.1")
                .port(relay.port())
                .username("shop")
                .database("postgres")
                .build());
    }

    private void run(ContextConsumer<ApplicationContext> test) {
        Apps.with(Guarded.class, Handlers.class)
                .withBean(
                        ConnectionPool.class,
                        () -> new ConnectionPool(ConnectionPoolConfiguration.builder(driver())
                                .initialSize(1)
                                .build()),
                        definition -> definition.setDestroyMethodName("dispose"))
                .run(context -> {
                    pool = context.getBean(ConnectionPool.class);
                    guarded = context.getBean(Guarded.class);
                    clock = context.getBean(ManualTime.class);
                    client = DatabaseClient.create(pool);
                    transactions = TransactionalOperator.create(new R2dbcTransactionManager(pool));
                    test.accept(context);
                });
    }

    private Mono<Long> insert() {
        return client.sql("insert into line values (:id)")
                .bind("id", attempts.incrementAndGet())
                .fetch()
                .rowsUpdated();
    }

    private Mono<Long> read() {
        attempts.incrementAndGet();
        return client.sql("select count(*) from line").mapValue(Long.class).one();
    }

    private Mono<Long> inTransaction(Mono<Long> work) {
        return transactions.transactional(work);
    }

    private void assertFails(Mono<Long> call, int attemptsMade, int rows) {
        assertThatThrownBy(() -> Apps.whileTimePasses(clock, 1, call::block)).isNotNull();
        assertThat(attempts.getAndSet(0)).isEqualTo(attemptsMade);
        assertThat(direct.update("delete from line")).isEqualTo(rows);
    }

    @Test
    void anAttemptThatWroteIsNotRepeated() {
        run(context -> {
            assertFails(guarded.retried(() -> insert().then(FAIL)), 1, 1);
            assertFails(guarded.retried(() -> inTransaction(insert()).then(FAIL)), 1, 1);
            assertFails(Mono.fromCallable(() -> guarded.blocking(() -> insert().then(FAIL))), 1, 1);
            relay.dropNextReplyWith("COMMIT");
            assertFails(guarded.retried(() -> inTransaction(insert())), 1, 1);
        });
    }

    @Test
    void aBlockingAttemptThatWroteAfterAReadIsNotRepeated() {
        run(context -> assertFails(
                Mono.fromCallable(() -> guarded.blocking(() -> client.sql("select pg_sleep(0.05)")
                        .then()
                        .then(insert())
                        .then(FAIL))),
                1,
                1));
    }

    @Test
    void aFutureMadeFromAPublisherIsRepeatedOnlyIfItDidNotWrite() {
        run(context -> {
            Mono<Void> pause = client.sql("select pg_sleep(0.05)").then();
            Function<Supplier<Mono<Long>>, Mono<Long>> afterARead = work -> Mono.fromFuture(
                    () -> guarded.future(() -> pause.then(work.get()).then(FAIL)));
            assertFails(afterARead.apply(this::read), 3, 0);
            assertFails(afterARead.apply(this::insert), 1, 1);
            assertFails(afterARead.apply(() -> inTransaction(insert())), 1, 1);
        });
    }

    @Test
    void anAttemptThatReadOrRolledBackOrIsIdempotentIsRepeated() {
        run(context -> {
            assertFails(guarded.retried(() -> read().then(FAIL)), 3, 0);
            assertFails(guarded.retried(() -> inTransaction(read()).then(FAIL)), 3, 0);
            assertFails(guarded.retried(() -> inTransaction(insert().then(FAIL))), 3, 0);
            assertFails(guarded.repeatable(() -> insert().then(FAIL)), 3, 3);
        });
    }

    @Test
    void anAttemptThatWroteInItsCallersTransactionIsNotRepeated() {
        run(context -> assertFails(
                inTransaction(guarded.retried(() -> insert().then(FAIL)).onErrorReturn(0L))
                        .then(FAIL),
                1,
                1));
    }

    @Test
    void aCommitThatOutlastsItsTimeoutIsWaitedFor() {
        run(context -> {
            AtomicBoolean delayed = new AtomicBoolean();
            relay.dropReplies(packet -> {
                if (packet.contains("COMMIT") && delayed.compareAndSet(false, true)) {
                    clock.advance(Duration.ofSeconds(2));
                }
                return false;
            });
            assertThat(guarded.timed(() -> inTransaction(insert())).block()).isOne();
            assertThat(delayed).isTrue();
            assertThat(direct.update("delete from line")).isOne();
        });
    }

    @Test
    void aTransactionThatComesToCommitLateIsRolledBack() {
        run(context -> {
            Mono<Long> late =
                    guarded.timed(() -> inTransaction(insert().doOnNext(row -> clock.advance(Duration.ofMillis(100)))));
            assertThatThrownBy(() -> Apps.whileTimePasses(clock, 1, late::block))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(direct.update("delete from line")).isZero();
        });
    }

    private Mono<Long> slowQuery() {
        return client.sql("select 1::bigint from pg_sleep(:seconds)")
                .bind("seconds", 50)
                .mapValue(Long.class)
                .one();
    }

    private Mono<Long> backend() {
        return client.sql("select pg_backend_pid()::bigint")
                .mapValue(Long.class)
                .one();
    }

    private void untilSleeping(int queries) {
        until(() -> queries
                == direct.queryForObject(
                        "select count(*) from pg_stat_activity where wait_event = 'PgSleep'", Integer.class));
    }

    private void untilBorrowed(int connections) {
        until(() -> pool.getMetrics().orElseThrow().acquiredSize() == connections);
    }

    private static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(5)).until(condition);
    }

    /** From the first request with this text on, nothing reaches the server, and no connection is closed. */
    private AtomicBoolean fallSilentAt(String text) {
        AtomicBoolean silent = new AtomicBoolean();
        relay.dropRequests(packet -> {
            silent.compareAndSet(false, packet.contains(text));
            return silent.get() && thaw.join();
        });
        return silent;
    }

    private static void assertTimedOut(CompletableFuture<Long> call) {
        assertThatThrownBy(call::get).hasCauseInstanceOf(DeadlineExceededException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mono", "transaction", "first result", "future", "blocking"})
    void aTimeoutStopsTheQueryInTheServerAndTheConnectionStaysUsable(String shape) {
        run(context -> {
            Long before = backend().block();
            CompletableFuture<Long> call = switch (shape) {
                case "mono" -> guarded.once(this::slowQuery).toFuture();
                case "transaction" ->
                    guarded.once(() -> inTransaction(insert().then(slowQuery())))
                            .toFuture();
                case "first result" ->
                    guarded.once(() -> client.inConnection(connection -> Mono.from(connection
                                            .createStatement("select pg_sleep(50)")
                                            .execute())
                                    .flatMap(result -> Mono.from(result.getRowsUpdated()))))
                            .toFuture();
                case "future" -> guarded.onceAsFuture(this::slowQuery);
                default ->
                    CompletableFuture.supplyAsync(
                            () -> guarded.onceBlocking(this::slowQuery), task -> new Thread(task).start());
            };
            untilSleeping(1);
            clock.advance(Duration.ofMillis(100));

            assertTimedOut(call);
            untilSleeping(0);
            untilBorrowed(0);
            assertThat(backend().block()).isEqualTo(before);
            assertThat(read().block()).isZero();
        });
    }

    @Test
    void aConnectionIsNotLentAgainWhileItsCancelIsUnderWay() {
        run(context -> {
            CompletableFuture<Long> call = guarded.once(this::slowQuery).toFuture();
            untilSleeping(1);
            AtomicBoolean cancelSent = fallSilentAt("");
            clock.advance(Duration.ofMillis(100));
            assertTimedOut(call);
            until(cancelSent::get);
            direct.queryForList("select pg_cancel_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'");
            untilSleeping(0);

            assertThat(pool.getMetrics().orElseThrow().acquiredSize()).isOne();
            thaw.complete(false);
            untilBorrowed(0);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"BEGIN", "count(*)", "ROLLBACK", "COMMIT"})
    void aSilentServerHoldsNoCallerAndItsConnectionLeavesThePool(String silentAt) {
        run(context -> {
            Long before = backend().block();
            AtomicBoolean silent = fallSilentAt(silentAt);
            CompletableFuture<Long> call = guarded.once(
                            () -> inTransaction(silentAt.equals("ROLLBACK") ? read().then(FAIL) : read()))
                    .toFuture();
            until(silent::get);
            clock.advance(Duration.ofMillis(100));
            assertTimedOut(call);

            clock.advance(Duration.ofSeconds(1));
            until(() -> pool.getMetrics().orElseThrow().allocatedSize() == 0);
            thaw.complete(false);
            assertThat(backend().block()).isNotEqualTo(before);
        });
    }

    @Test
    void aWritesCommitWithNoAnswerEndsAsUnknownAndIsNotRepeated() {
        run(context -> {
            AtomicBoolean silent = fallSilentAt("COMMIT");
            CompletableFuture<Long> call =
                    guarded.timed(() -> inTransaction(insert())).toFuture();
            until(silent::get);
            clock.advance(Duration.ofMillis(5099));
            assertThat(call).isNotDone();
            clock.advance(Duration.ofMillis(1));

            assertThatThrownBy(call::get).hasCauseInstanceOf(OutcomeUnknownException.class);
            assertThat(attempts).hasValue(1);
            untilBorrowed(0);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"mono", "future"})
    void aWriteInAutocommitWithNoAnswerEndsAsUnknown(String shape) {
        run(context -> {
            backend().block();
            AtomicBoolean silent = fallSilentAt("insert");
            CompletableFuture<Long> call =
                    shape.equals("mono") ? guarded.timed(this::insert).toFuture() : guarded.onceAsFuture(this::insert);
            until(silent::get);
            clock.advance(Duration.ofMillis(100));

            assertThatThrownBy(() -> Apps.whileTimePasses(clock, 1, call::join))
                    .hasCauseInstanceOf(OutcomeUnknownException.class);
            assertThat(attempts).hasValue(1);
            untilBorrowed(0);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"insert", "COMMIT"})
    void aBlockingMethodThatLeavesAWriteUnansweredEndsAsUnknown(String silentAt) {
        run(context -> {
            backend().block();
            AtomicBoolean silent = fallSilentAt(silentAt);
            CompletableFuture<Long> call = CompletableFuture.supplyAsync(
                    () -> guarded.onceBlocking(() -> silentAt.equals("COMMIT") ? inTransaction(insert()) : insert()),
                    task -> new Thread(task).start());
            until(silent::get);
            clock.advance(Duration.ofMillis(100));

            assertThatThrownBy(call::get).hasCauseInstanceOf(OutcomeUnknownException.class);
            clock.advance(Duration.ofSeconds(5));
            untilBorrowed(0);
        });
    }

    @Test
    void aWriteInAutocommitThatTheServerCancelsIsAPlainTimeout() {
        run(context -> {
            CompletableFuture<Long> call = guarded.once(() -> client.sql("insert into line select 1 from pg_sleep(50)")
                            .fetch()
                            .rowsUpdated())
                    .toFuture();
            untilSleeping(1);
            clock.advance(Duration.ofMillis(100));

            assertTimedOut(call);
            assertThat(read().block()).isZero();
        });
    }

    @Test
    void aWriteInAutocommitWhoseReplyIsLateGivesItsResult() {
        run(context -> {
            backend().block();
            relay.dropReplies(packet -> {
                if (packet.contains("INSERT")) {
                    clock.advance(Duration.ofMillis(150));
                }
                return false;
            });
            assertThat(guarded.once(this::insert).block()).isOne();
        });
    }

    /** Inserts a row in a transaction that ends with the return to autocommit, however the rest ends. */
    private Mono<Long> endingInAutocommit(Mono<Long> rest) {
        return Mono.usingWhen(
                pool.create(),
                connection -> Mono.from(connection.setAutoCommit(false))
                        .thenMany(connection
                                .createStatement("insert into line values (1)")
                                .execute())
                        .flatMap(Result::getRowsUpdated)
                        .then(rest),
                connection -> Mono.from(connection.setAutoCommit(true)).then(Mono.from(connection.close())));
    }

    @Test
    void returningToAutocommitCommitsOnlyInTime() {
        run(context -> {
            CompletableFuture<Long> rest = new CompletableFuture<>();
            CompletableFuture<Long> call = guarded.once(() -> endingInAutocommit(Mono.fromFuture(rest)))
                    .toFuture();
            until(() -> rest.getNumberOfDependents() > 0);
            clock.advance(Duration.ofMillis(100));
            assertTimedOut(call);
            untilBorrowed(0);
            assertThat(read().block()).isZero();

            guarded.once(() -> endingInAutocommit(Mono.just(1L))).block();
            assertThat(read().block()).isOne();
        });
    }

    /** The earlier write would otherwise let the late result through. */
    @Test
    void aCallerLearnsThatReturningToAutocommitRolledBack() {
        run(context -> {
            Mono<Long> late = Mono.just(1L).doOnNext(one -> clock.advance(Duration.ofMillis(100)));
            assertTimedOut(
                    guarded.once(() -> insert().then(endingInAutocommit(late))).toFuture());
            untilBorrowed(0);
            assertThat(read().block()).isOne();
        });
    }

    @Test
    void aWritesCommitWhoseConnectionBreaksEndsAsUnknown() {
        run(context -> {
            relay.dropNextReplyWith("COMMIT");
            assertThatThrownBy(guarded.once(() -> inTransaction(insert()))::block)
                    .isInstanceOf(OutcomeUnknownException.class);
            untilBorrowed(0);
        });
    }

    @Test
    void theApplicationsOwnExceptionCountsOnlyAfterTheDatabaseHasFailed() {
        direct.execute("alter table line add primary key (id); insert into line values (1)");
        run(context -> {
            for (String sql : List.of("insert into line values (1)", "delete from missing")) {
                assertThatThrownBy(guarded.hiding(() -> client.sql(sql).fetch().rowsUpdated())::block)
                        .isInstanceOf(BizException.class);
                assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "database", "failure"))
                        .isEqualTo(sql.contains("missing") ? 1 : 0);
            }
        });
    }

    @Test
    void aConnectionKeepsItsDriversInterface() {
        Apps.with(Guarded.class).withBean(ConnectionFactory.class, this::driver).run(context -> {
            var connection = (PostgresqlConnection)
                    Mono.from(context.getBean(ConnectionFactory.class).create()).block();
            assertThat(connection
                            .createStatement("insert into line values ($1)")
                            .bind(0, 1)
                            .execute()
                            .flatMap(result -> result.getRowsUpdated())
                            .blockLast())
                    .isOne();
            connection.close().block();
        });
    }

    @Test
    void aFactoryThatCannotBeWatchedStopsStartUpOnlyIfThereAreRetriesOrTimeouts() {
        ApplicationContextRunner app = Apps.with().withBean("main", PostgresqlConnectionFactory.class, this::driver);
        app.run(context -> assertThat(context).hasSingleBean(PostgresqlConnectionFactory.class));
        assertThat(Apps.mistakesOf(app.withUserConfiguration(Guarded.class)))
                .singleElement()
                .asString()
                .contains("\"main\"", "Declare it as io.r2dbc.spi.ConnectionFactory");
    }
}
