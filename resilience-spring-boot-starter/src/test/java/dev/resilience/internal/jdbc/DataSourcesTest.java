package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.DruidPooledConnection;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.Apps;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.h2.jdbc.JdbcConnection;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Data sources behave as they do without the starter. */
@org.junit.jupiter.api.Timeout(60)
class DataSourcesTest {
    private final ApplicationContextRunner app = Apps.with()
            .withPropertyValues("resilience.timeouts.t.duration=100ms", "resilience.timeouts.t.standalone=true");

    static class Replicated {
        @Bean
        HikariDataSource leader() {
            return pool("leader");
        }

        @Bean
        HikariDataSource replica() {
            return pool("replica");
        }

        @Bean
        AbstractRoutingDataSource routing(Map<String, HikariDataSource> pools) {
            AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return TransactionSynchronizationManager.isCurrentTransactionReadOnly() ? "replica" : "leader";
                }
            };
            routing.setTargetDataSources(Map.copyOf(pools));
            return routing;
        }

        @Bean
        @Primary
        DataSource lazy(AbstractRoutingDataSource routing) {
            return new LazyConnectionDataSourceProxy(routing);
        }

        @Bean
        JdbcTransactionManager transactions(DataSource source) {
            return new JdbcTransactionManager(source);
        }
    }

    private static HikariDataSource pool(String name) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:h2:mem:" + name);
        pool.setMaximumPoolSize(1);
        return pool;
    }

    @Test
    void lazyRoutingOverTwoPoolsRoutesKeepsDeadlinesAndCloses() {
        app.withUserConfiguration(Replicated.class).run(context -> {
            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
            TransactionTemplate transaction = new TransactionTemplate(context.getBean(JdbcTransactionManager.class));
            ManualTime clock = context.getBean(ManualTime.class);
            var guard = context.getBean(Resilience.class).guard("t");
            jdbc.execute("create table line(id int)");
            assertThatThrownBy(() -> guard.call(() -> transaction.execute(status -> {
                        jdbc.update("insert into line values (1)");
                        clock.advance(Duration.ofSeconds(1));
                        return "late";
                    })))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(jdbc.queryForList("select * from line")).isEmpty();

            transaction.setReadOnly(true);
            String asked = guard.call(
                    () -> transaction.execute(status -> jdbc.queryForObject("select database()", String.class)));
            assertThat(asked).isEqualTo("REPLICA");

            var pools = context.getBeansOfType(HikariDataSource.class).values();
            context.close();
            assertThat(pools).hasSize(2).allMatch(HikariDataSource::isClosed);
        });
    }

    @Test
    void aPoolKnowsTheConnectionThatItIsAskedToEvict() {
        app.withBean(HikariDataSource.class, () -> pool("evicted")).run(context -> {
            HikariDataSource pool = context.getBean(HikariDataSource.class);
            Connection borrowed = pool.getConnection();
            JdbcConnection physical = borrowed.unwrap(JdbcConnection.class);
            pool.evictConnection(borrowed);
            assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
            try (Connection next = pool.getConnection()) {
                assertThat(next.unwrap(JdbcConnection.class)).isNotSameAs(physical);
            }
        });
    }

    static class TypedPool extends AbstractDataSource {
        @Override
        public JdbcConnection getConnection() throws SQLException {
            return (JdbcConnection) DriverManager.getConnection("jdbc:h2:mem:typed");
        }

        @Override
        public JdbcConnection getConnection(String user, String password) throws SQLException {
            return getConnection();
        }
    }

    @Test
    void aPoolThatPromisesItsOwnTypeOfConnectionLendsThatTypeAndKeepsDeadlines() {
        app.withBean(TypedPool.class).run(context -> {
            try (JdbcConnection connection = context.getBean(TypedPool.class).getConnection()) {
                assertThat(connection.getSession()).isNotNull();
                assertThatThrownBy(() -> context.getBean(Resilience.class)
                                .guard("t")
                                .call(() -> {
                                    context.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
                                    return connection.createStatement().execute("create table late(id int)");
                                }))
                        .isInstanceOf(DeadlineExceededException.class);
                assertThat(connection
                                .createStatement()
                                .executeQuery("show tables")
                                .next())
                        .isFalse();
            }
        });
    }

    static final class FinalConnection extends JdbcConnection {
        FinalConnection() throws SQLException {
            super("jdbc:h2:mem:", null, "", "", false);
        }
    }

    static class FinalTypedPool extends TypedPool {
        private FinalConnection latest;

        @Override
        public FinalConnection getConnection() throws SQLException {
            latest = new FinalConnection();
            return latest;
        }
    }

    @Test
    void aConnectionThatCannotBeWrappedIsNotLeaked() {
        FinalTypedPool pool = new FinalTypedPool();
        app.withBean(DataSource.class, () -> pool).run(context -> {
            assertThatThrownBy(context.getBean(DataSource.class)::getConnection).hasMessageContaining("final");
            assertThat(pool.latest.isClosed()).isTrue();
        });
    }

    private static DruidDataSource druid() {
        DruidDataSource druid = new DruidDataSource();
        druid.setUrl("jdbc:h2:mem:druid");
        return druid;
    }

    @Test
    void anInjectedDruidPoolLendsItsOwnTypeAndGetsItBack() {
        app.withBean(DruidDataSource.class, DataSourcesTest::druid).run(context -> {
            DruidDataSource druid = context.getBean(DruidDataSource.class);
            context.getBean(Resilience.class).guard("t").call(() -> {
                try (DruidPooledConnection connection = druid.getConnection();
                        DruidPooledConnection second = druid.getConnection(1000)) {
                    assertThat(connection.getConnectionHolder()).isNotSameAs(second.getConnectionHolder());
                    assertThat(connection.createStatement().getConnection()).isSameAs(connection);
                    return connection.createStatement().execute("select 1");
                }
            });
            assertThat(druid.getActiveCount()).isZero();
        });
    }

    /** To unwrap a connection counts as a write, so the outer wrapper must not unwrap the inner one. */
    @Test
    void aReadThroughTwoDataSourceBeansIsStillARead() {
        app.withPropertyValues("resilience.retries.t.backoff=0ms", "resilience.retries.t.standalone=true")
                .withBean(DruidDataSource.class, DataSourcesTest::druid)
                .run(context -> {
                    DataSource druid = context.getBean(DataSource.class);
                    HikariDataSource over = new HikariDataSource();
                    over.setDataSource(druid);
                    over.setMaximumPoolSize(1);
                    try (over) {
                        for (DataSource outer : List.of(
                                new DelegatingDataSource(druid), new LazyConnectionDataSourceProxy(druid), over)) {
                            JdbcTemplate jdbc = new JdbcTemplate((DataSource)
                                    context.getAutowireCapableBeanFactory().initializeBean(outer, "outer"));
                            AtomicInteger attempts = new AtomicInteger();
                            context.getBean(Resilience.class)
                                    .guard("t")
                                    .call(() -> jdbc.queryForObject("select 1", Integer.class)
                                            / attempts.getAndIncrement());
                            assertThat(attempts).hasValue(2);
                        }
                    }
                });
    }

    @Test
    void aWaitForAPoolThatIsHiddenInALazyDataSourceEnds() throws SQLException {
        try (HikariDataSource hidden = pool("hidden")) {
            DataSource lazy = new LazyConnectionDataSourceProxy(hidden);
            lazy.getConnection().close();
            Connection only = hidden.getConnection();
            app.withBean(DataSource.class, () -> lazy).run(context -> {
                JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                assertThatThrownBy(() -> Apps.whileTimePasses(
                                context.getBean(ManualTime.class),
                                3,
                                () -> context.getBean(Resilience.class)
                                        .guard("t")
                                        .call(() -> jdbc.queryForList("select 1"))))
                        .isInstanceOf(DeadlineExceededException.class)
                        .hasRootCauseInstanceOf(InterruptedException.class);
            });
            only.close();
        }
    }

    @Test
    void aSingleConnectionStaysOpen() {
        app.withBean(DataSource.class, () -> new SingleConnectionDataSource("jdbc:h2:mem:single", false))
                .run(context -> {
                    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                    jdbc.execute("create table line(id int)");
                    assertThat(jdbc.queryForList("select * from line")).isEmpty();
                });
    }

    @Test
    void aCancelThatCameTooLateDoesNotHitTheNextUser() {
        app.withBean(HikariDataSource.class, () -> pool("spared")).run(context -> {
            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
            jdbc.execute("create alias nap for 'java.lang.Thread.sleep(long)'");
            String query = "select nap(?) from system_range(1, ?)";
            assertThatThrownBy(() -> Apps.whileTimePasses(
                            context.getBean(ManualTime.class),
                            2,
                            () -> context.getBean(Resilience.class)
                                    .guard("t")
                                    .call(() -> jdbc.queryForList(query, 500, 1))))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(jdbc.queryForList(query, 0, 1000)).hasSize(1000);
        });
    }
}
