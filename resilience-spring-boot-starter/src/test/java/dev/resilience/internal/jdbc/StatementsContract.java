package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.Apps;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Resilience;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.apache.ibatis.session.ExecutorType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.jdbc.core.ConnectionCallback;

/** What a timeout does to statements and connections. */
abstract class StatementsContract extends DatabaseFixture {
    String endlessQuery() {
        return "select count(*) from system_range(1, 100000000000) where mod(x, 7) = 9";
    }

    private Object hang() {
        return jdbc.queryForList(endlessQuery());
    }

    /** The second timer is that of the connection, or of the wait for the pool. */
    private Throwable stuck(ThrowingCallable call) {
        return Apps.whileTimePasses(clock, 2, () -> catchThrowable(call));
    }

    private Connection physical() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return connection.unwrap(Connection.class);
        }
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

    @Test
    void aJpaQueryIsCancelled() throws Exception {
        // The clock starts with the transaction, and Hibernate's first query takes a while to prepare.
        guarded.untimedJpa(() -> entities.createNativeQuery("select 1").getResultList());
        assertThat(stuck(() -> guarded.inJpa(
                        () -> entities.createNativeQuery(endlessQuery()).getResultList())))
                .isInstanceOf(DeadlineExceededException.class)
                .hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void aWaitForThePoolEnds() throws SQLException {
        Resilience resilience = context.getBean(Resilience.class);
        try (Connection only = pool.getConnection()) {
            assertThat(stuck(() -> guarded.timed(this::rows))).isInstanceOf(DeadlineExceededException.class);
            resilience.change("shedding.mode", "off"); // With no gate, the wait is inside the pool.
            assertThat(stuck(() -> guarded.timed(this::rows)))
                    .isInstanceOf(DeadlineExceededException.class)
                    .hasRootCauseInstanceOf(InterruptedException.class);
            assertThat(only.isValid(5)).isTrue();
        } finally {
            resilience.change("shedding.mode", "enforce");
        }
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
    void aWaitIsStillInterruptedWithAConnectionThatWasOnlyBorrowedOrNeverCame() {
        assertThatThrownBy(() -> guarded.timed(() -> {
                    try (Connection unused = pool.getConnection()) {
                        return Apps.whileTimePasses(clock, 0, () -> catchThrowable(() -> Thread.sleep(Long.MAX_VALUE)))
                                + "" + unused;
                    }
                }))
                .isInstanceOf(DeadlineExceededException.class);
        assertThatThrownBy(() -> guarded.timed(() -> {
                    overrun();
                    assertThatThrownBy(pool::getConnection).isInstanceOf(DeadlineExceededException.class);
                    new CountDownLatch(1).await();
                    return "never";
                }))
                .isInstanceOf(DeadlineExceededException.class);
    }

    /** MyBatis reads the connection's metadata after every select. */
    @Test
    void aWaitIsStillInterruptedAfterMyBatisOrTheDriversOwnObjects() throws Exception {
        List<Callable<?>> reads = List.of(
                myBatis(ExecutorType.SIMPLE)::count,
                () -> jdbc.batchUpdate("insert into line values (?)", List.<Object[]>of(new Object[] {1})),
                () -> jdbc.queryForObject("select 'text'", (row, n) -> row.getCharacterStream(1)),
                () -> jdbc.execute((ConnectionCallback<?>) connection -> connection.unwrap(Connection.class)));
        for (Callable<?> read : reads) {
            assertThatThrownBy(() -> guarded.inTransaction(() -> {
                        read.call();
                        return Apps.whileTimePasses(clock, 0, () -> catchThrowable(() -> Thread.sleep(Long.MAX_VALUE)));
                    }))
                    .isInstanceOf(DeadlineExceededException.class);
        }
    }

    @Test
    void rowsThatWereOpenedOutsideATimeoutStopAtItsDeadline() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(1);
            ResultSet rows = statement.executeQuery("select 1 union all select 2");
            assertThatThrownBy(() -> guarded.timed(() -> rows.next() + overrun() + rows.next()))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(rows.getInt(1)).isOne();
            assertThat(rows.getStatement().getConnection()).isSameAs(connection);
        }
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
}
