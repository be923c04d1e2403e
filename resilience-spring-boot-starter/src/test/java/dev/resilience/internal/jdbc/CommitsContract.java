package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.core.DeadlineExceededException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What a caller is told agrees with what was committed, also with retries and detached work. */
abstract class CommitsContract extends DatabaseFixture {

    private String inManualTransaction(Callable<String> beforeCommit) throws Exception {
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

    private static Object fail() {
        throw new IllegalStateException("failed");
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
        assertThatThrownBy(() -> guarded.timed(() -> inManualTransaction(this::overrun)))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
        assertThat(guarded.timed(() -> inManualTransaction(() -> "committed ") + overrun()))
                .isEqualTo("committed late");
        assertThat(rows()).isOne();
    }

    private interface Step {
        Object run(Statement statement) throws Exception;
    }

    /** Inserts a row and runs the step, with no rollback after an unchecked exception such as a timeout. */
    private Object endingInAutocommit(Step step) throws Exception {
        Connection connection = pool.getConnection();
        connection.setAutoCommit(false);
        try (Statement statement = connection.createStatement()) {
            statement.execute("insert into line values (1)");
            return step.run(statement);
        } finally {
            connection.setAutoCommit(true);
            connection.close();
        }
    }

    @Test
    void returningToAutocommitDoesNotCommitHalfOfATransactionThatTimedOut() {
        List<Step> lateSteps = List.of(
                statement -> overrun() + statement.execute("insert into line values (2)"),
                statement -> {
                    ResultSet lines = statement.executeQuery("select * from line");
                    return overrun() + lines.next();
                },
                statement -> overrun() + new CountDownLatch(1).await(1, TimeUnit.MINUTES));
        for (Step step : lateSteps) {
            assertThatThrownBy(() -> guarded.timed(() -> endingInAutocommit(step)))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(rows()).isZero();
        }
    }

    @Test
    void returningToAutocommitDoesNotCommitAfterAnInnerTimeoutBrokeOffTheTransaction() {
        assertThatThrownBy(() -> endingInAutocommit(statement ->
                        guarded.timed(() -> statement.execute("insert into line values (2)") + overrun() + fail())))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
    }

    @Test
    void returningToAutocommitCommitsInTimeAndAfterRecoveryFromAnInnerTimeout() throws Exception {
        guarded.timed(() -> endingInAutocommit(statement -> "in time"));
        endingInAutocommit(statement -> guarded.optional(() -> statement.execute("select 1") + overrun()) + ""
                + statement.execute("insert into line values (2)"));
        endingInAutocommit(statement -> {
            Savepoint start = statement.getConnection().setSavepoint();
            guarded.optional(() -> statement.execute("insert into line values (2)") + overrun());
            statement.getConnection().rollback(start);
            return "recovered";
        });
        assertThat(rows()).isEqualTo(4);
    }

    /** The earlier write would otherwise let the late result through. */
    @Test
    void aCallerLearnsThatReturningToAutocommitRolledBack() {
        assertThatThrownBy(() -> guarded.timed(() -> insert() + "" + endingInAutocommit(statement -> overrun())))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isOne();
    }

    @Test
    void theWriteOfAnAfterCommitCallbackIsStoredEvenIfLate() throws Exception {
        Supplier<Integer> work = () -> {
            afterCommit(() -> {
                insert();
                overrun();
            });
            return insert();
        };
        TransactionTemplate own = new TransactionTemplate(new JdbcTransactionManager(pool));
        guarded.inTransaction(work::get);
        guarded.timed(() -> own.execute(status -> work.get()));
        assertThat(rows()).isEqualTo(4);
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
    void detachedWorkDoesNotCommitAfterItsCallerTimedOut() {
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
    void aTransactionManagerThatIsNoBeanDoesNotCommitLate() throws Exception {
        TransactionTemplate own = new TransactionTemplate(new JdbcTransactionManager(pool));
        assertThatThrownBy(() -> guarded.timed(() -> own.execute(status -> insert() + overrun())))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(rows()).isZero();
        assertThat(guarded.timed(() -> own.execute(status -> insert()) + overrun()))
                .isEqualTo("1late");
        assertThat(rows()).isOne();
    }

    @Test
    void anAttemptThatCommittedIsNotRepeated() {
        List<Callable<?>> attempts = List.of(
                () -> guarded.timed(() -> guarded.untimed(this::insert) + overrun() + rows()),
                () -> guarded.untimed(() -> {
                    afterCommit(CommitsContract::fail);
                    return insert();
                }),
                () -> guarded.detached(this::insert) + "" + fail(),
                () -> guarded.retried(() -> inManualTransaction(() -> "") + fail()));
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
                    assertThatCode(() -> guarded.retried(() -> guarded.detachedWithoutTransaction(
                                    () -> attempts.incrementAndGet() < 2 ? fail() : "sent")))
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
                    return catchThrowable(() -> guarded.detachedWithoutTransaction(() -> overrun()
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
}
