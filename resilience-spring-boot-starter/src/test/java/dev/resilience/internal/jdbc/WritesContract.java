package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.DeadlineExceededException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.session.ExecutorType;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.StatementCallback;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** An attempt is repeated only if nothing that it wrote can have taken effect. */
abstract class WritesContract extends DatabaseFixture {

    private interface Guard {
        Object call(Callable<?> work) throws Exception;
    }

    private int attemptsAt(Callable<?> work) {
        return attemptsAt(guarded::retried, work);
    }

    /** Each attempt does the work, and then fails. */
    private int attemptsAt(Guard guard, Callable<?> work) {
        clock.advance(Duration.ofMinutes(1)); // The retry budget fills.
        AtomicInteger attempts = new AtomicInteger();
        assertThatThrownBy(() -> guard.call(() -> {
                    attempts.incrementAndGet();
                    work.call();
                    throw new IllegalStateException("later");
                }))
                .hasMessageContaining("later");
        return attempts.get();
    }

    private Object updateInPlace(Connection connection) throws SQLException {
        try (var statement = connection.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE);
                ResultSet rows = statement.executeQuery("select id from keyed")) {
            rows.moveToInsertRow();
            rows.updateInt(1, 1);
            rows.insertRow();
            return null;
        }
    }

    @Test
    void aWriteInAutocommitIsNotRepeated() throws Exception {
        Lines lines = myBatis(ExecutorType.SIMPLE);
        List<Callable<?>> writes = List.of(
                this::insert,
                lines::add,
                () -> jdbc.batchUpdate("insert into line values (?)", List.<Object[]>of(new Object[] {1})),
                () -> jdbc.execute((ConnectionCallback<?>) connection ->
                        connection.unwrap(Connection.class).createStatement().execute("insert into line values (1)")),
                () -> jdbc.execute((StatementCallback<?>)
                        statement -> statement.unwrap(Statement.class).execute("insert into line values (1)")),
                () -> guarded.repeatable(this::insert));
        for (Callable<?> write : writes) {
            assertThat(attemptsAt(write)).isOne();
            assertThat(jdbc.update("delete from line")).isOne();
        }
    }

    @Test
    void aRowThatIsInsertedThroughAResultSetIsAWrite() {
        jdbc.execute("create table keyed(id int primary key)");
        assertThat(attemptsAt(() -> jdbc.execute((ConnectionCallback<?>) this::updateInPlace)))
                .isOne();
        jdbc.execute("drop table keyed");
    }

    @Test
    void aReadIsRepeatedEvenInATransactionThatCommits() throws Exception {
        Lines lines = myBatis(ExecutorType.SIMPLE);
        List<Callable<?>> reads = List.of(
                this::rows,
                lines::count,
                () -> guarded.untimed(lines::count),
                () -> guarded.untimedJpa(() -> entities.find(Line.class, 1)));
        for (Callable<?> read : reads) {
            assertThat(attemptsAt(read)).isEqualTo(3);
        }
    }

    @Test
    void aWriteThatTheDatabaseRejectedIsNoWrite() {
        assertThat(attemptsAt(() -> assertThatThrownBy(() -> jdbc.update("insert into nowhere values (1)"))
                        .isInstanceOf(BadSqlGrammarException.class)))
                .isEqualTo(3);
    }

    @Test
    void aWriteThatIsFlushedByTheCommitIsNotRepeated() {
        assertThat(attemptsAt(() -> guarded.untimedJpa(this::persist))).isOne();
        assertThat(rows()).isOne();
    }

    @Test
    void anIdempotentAttemptIsRepeatedThoughItWrote() {
        assertThat(attemptsAt(guarded::repeatable, () -> insert() + "" + guarded.untimed(this::insert)))
                .isEqualTo(3);
        assertThat(rows()).isEqualTo(6);
    }

    @Test
    void aWriteOnAThreadThatKnowsNothingOfTheCallIsNotRepeated() {
        assertThat(attemptsAt(() -> CompletableFuture.runAsync(() -> {
                            insert();
                            throw new IllegalStateException("later");
                        })
                        .join()))
                .isOne();
        assertThat(rows()).isOne();
    }

    @Test
    void aWriteOnASharedPoolIsNotRepeatedWhenTheAttemptFailsLater() {
        ForkJoinPool forks = new ForkJoinPool(1);
        try {
            assertThat(attemptsAt(
                            () -> CompletableFuture.supplyAsync(this::rows).join()))
                    .isEqualTo(3);
            assertThat(attemptsAt(
                            () -> CompletableFuture.supplyAsync(this::insert).join()))
                    .isOne();
            assertThat(attemptsAt(() ->
                            CompletableFuture.supplyAsync(this::insert, forks).join()))
                    .isOne();
            assertThat(rows()).isEqualTo(2);
        } finally {
            forks.shutdown();
        }
    }

    @Test
    void aWriteOnAPlainThreadIsNotRepeatedWhenItsFailureIsWrapped() {
        assertThat(attemptsAt(() -> {
                    FutureTask<Object> task = new FutureTask<>(() -> {
                        throw new IllegalStateException("wrote " + insert());
                    });
                    new Thread(task).start();
                    try {
                        return task.get();
                    } catch (ExecutionException failed) {
                        throw new IllegalStateException("later", failed);
                    }
                }))
                .isOne();
    }

    @Test
    void aWriteOnTheApplicationsOwnExecutorBeanCountsForTheCallThatSubmittedIt() {
        AtomicInteger decorated = new AtomicInteger();
        ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
        executor.setTaskDecorator(task -> {
            decorated.incrementAndGet();
            return task;
        });
        context.getAutowireCapableBeanFactory().initializeBean(executor, "own");
        try {
            assertThat(attemptsAt(() -> executor.submit(this::rows).get())).isEqualTo(3);
            assertThat(attemptsAt(() -> executor.submit(this::insert).get())).isOne();
            assertThat(rows()).isOne();
            assertThat(decorated).hasValue(4);
        } finally {
            executor.shutdown();
        }
    }

    @Test
    void aMethodThatWroteThroughTheDriversOwnConnectionAndReturnedLateGivesItsResult() throws Exception {
        ConnectionCallback<Integer> direct = connection ->
                connection.unwrap(Connection.class).createStatement().executeUpdate("insert into line values (1)");
        assertThat(guarded.timed(() -> jdbc.execute(direct) + overrun())).isEqualTo("1late");
    }

    @Test
    void aPublisherThatBlocksOnASchedulerIsRepeatedOnlyIfItDidNotWrite() {
        Guard reactive = work -> guarded.retriedOnScheduler(work::call).block();
        assertThat(attemptsAt(reactive, this::rows)).isEqualTo(3);
        assertThat(attemptsAt(reactive, this::insert)).isOne();
        assertThat(rows()).isOne();
    }

    @Test
    void aMethodThatWroteInAutocommitAndReturnedLateGivesItsResult() throws Exception {
        assertThat(guarded.timed(() -> insert() + overrun())).isEqualTo("1late");
        assertThatThrownBy(() -> guarded.timed(() -> rows() + overrun())).isInstanceOf(DeadlineExceededException.class);
        assertThatThrownBy(() -> guarded.timed(() -> overrun() + insert()))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isOne();
    }

    @Test
    void aWriteBeforeATimeoutIsNotRepeated() {
        assertThatThrownBy(() -> guarded.retried(() -> guarded.timed(() -> insert() + overrun() + rows())))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isOne();
    }

    @Test
    void anAttemptThatLeftItsCallersTransactionUntouchedIsRepeated() throws Exception {
        assertThat(guarded.untimed(() -> insert() + attemptsAt(() -> null))).isEqualTo(1 + 3);
        assertThat(guarded.untimedJpa(() -> persist() + "" + attemptsAt(() -> null)))
                .isEqualTo("persisted3");
        assertThat(rows()).isEqualTo(2);
    }

    @Test
    void anAttemptThatTouchedItsCallersTransactionIsNotRepeated() throws Exception {
        Lines batched = myBatis(ExecutorType.BATCH);
        List<Callable<?>> touches = List.of(this::insert, this::rows, batched::add, () -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {});
            return null;
        });
        for (Callable<?> touch : touches) {
            assertThat(guarded.untimed(() -> attemptsAt(touch))).isEqualTo(1);
            assertThat(guarded.untimed(() -> batched.add() < 0 ? attemptsAt(guarded::repeatable, touch) : 0))
                    .isEqualTo(1);
        }
    }

    @Test
    void anAttemptThatUsedItsCallersPersistenceContextIsNotRepeated() throws Exception {
        assertThat(guarded.untimedJpa(() -> attemptsAt(this::persist))).isEqualTo(1);
        assertThat(guarded.untimedJpa(() -> {
                    Line managed = entities.find(Line.class, 1);
                    return attemptsAt(work -> guarded.retriedWith(List.of(managed), work), () -> null) + ", "
                            + attemptsAt(work -> guarded.retriedWith(new Line(), work), () -> null);
                }))
                .isEqualTo("1, 3");
    }

    @Test
    void anAttemptThatSuspendsItsCallersTransactionIsRepeatedWhateverItIsGiven() throws Exception {
        pool.getHikariConfigMXBean().setMaximumPoolSize(2);
        assertThat(guarded.untimedJpa(() -> {
                    persist();
                    Line managed = entities.find(Line.class, 1);
                    return attemptsAt(work -> guarded.retriedInNewTransaction(managed, work), this::insert);
                }))
                .isEqualTo(3);
        assertThat(rows()).isOne();
    }

    @Test
    void nothingIsRepeatedOnceTheCallersTransactionCanOnlyRollBack() {
        AtomicInteger attempts = new AtomicInteger();
        assertThatThrownBy(() -> guarded.untimed(() -> guarded.repeatable(() -> guarded.untimed(() -> {
                    attempts.incrementAndGet();
                    throw new IllegalStateException("spoils");
                }))))
                .hasMessage("spoils");
        assertThat(attempts).hasValue(1);
    }

    private Object persist() {
        entities.persist(new Line());
        return "persisted";
    }
}
