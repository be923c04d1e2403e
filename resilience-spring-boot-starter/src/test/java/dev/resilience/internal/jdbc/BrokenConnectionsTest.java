package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.Apps;
import dev.resilience.annotation.Retry;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.testing.FaultyRelay;
import dev.resilience.testing.ThrowawayPostgres;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** An application that has retries and no timeout, on a network that loses packets. */
class BrokenConnectionsTest {
    @RegisterExtension
    static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    private FaultyRelay relay;
    private JdbcTemplate direct;
    private ApplicationContextRunner app;

    static class Orders {
        private final JdbcTemplate jdbc;

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Retry(backoff = "0ms")
        @Transactional
        public void inTransaction(int id) {
            jdbc.update("insert into orders values (?)", id);
        }

        @Retry(backoff = "0ms")
        public void inAutocommit(int id) {
            jdbc.queryForObject("insert into orders values (?) returning id", Integer.class, id);
        }

        @Retry(backoff = "0ms")
        @Transactional
        public int count() {
            return jdbc.queryForObject("select count(*) from orders", Integer.class);
        }

        @Retry(backoff = "0ms")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void inNewTransaction(AtomicInteger attempts) {
            jdbc.update("insert into orders values (?)", attempts.incrementAndGet());
            if (attempts.get() == 1) {
                throw new IllegalStateException("version conflict");
            }
        }
    }

    @BeforeEach
    void start() throws Exception {
        relay = new FaultyRelay(postgres.port());
        direct = new JdbcTemplate(new DriverManagerDataSource(postgres.url(), "shop", ""));
        direct.execute("drop table if exists orders; create table orders(id int)");
        app = Apps.with(Orders.class)
                .withConfiguration(AutoConfigurations.of(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class,
                        TransactionAutoConfiguration.class))
                .withPropertyValues(
                        "spring.datasource.url=" + ThrowawayPostgres.urlAt(relay.port()),
                        "spring.datasource.username=shop");
    }

    @AfterEach
    void stop() throws Exception {
        relay.close();
    }

    private int rowsOf(int id) {
        return direct.queryForObject("select count(*) from orders where id = ?", Integer.class, id);
    }

    @Test
    void aWriteWhoseReplyIsLostIsNotRepeated() {
        app.run(context -> {
            Orders orders = context.getBean(Orders.class);
            orders.count();
            relay.dropNextReplyWith("COMMIT");
            assertThatThrownBy(() -> orders.inTransaction(1)).isInstanceOf(OutcomeUnknownException.class);
            relay.dropNextReplyWith("INSERT");
            assertThatThrownBy(() -> orders.inAutocommit(2)).isNotNull();
            assertThat(direct.queryForList("select id from orders", Integer.class))
                    .containsExactly(1, 2);
        });
    }

    @Test
    void aTransactionThatBrokeBeforeItsCommitOrOnlyReadIsRepeated() {
        app.run(context -> {
            Orders orders = context.getBean(Orders.class);
            relay.dropNextReplyWith("INSERT");
            orders.inTransaction(1);
            relay.dropNextReplyWith("COMMIT");
            assertThat(orders.count()).isOne();
        });
    }

    @Test
    void aMethodThatSuspendsItsCallersTransactionIsRepeated() {
        app.run(context -> {
            context.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
                context.getBean(JdbcTemplate.class).update("insert into orders values (0)");
                context.getBean(Orders.class).inNewTransaction(new AtomicInteger());
            });
            assertThat(direct.queryForList("select id from orders order by id", Integer.class))
                    .containsExactly(0, 2);
        });
    }

    @Test
    void whereverConnectionsDropNoCallHasTwoRowsAndEachSuccessHasOne() {
        app.run(context -> {
            Orders orders = context.getBean(Orders.class);
            orders.count();
            Random random = new Random(11);
            relay.dropRequests(packet -> random.nextInt(30) == 0);
            relay.dropReplies(packet -> random.nextInt(30) == 0);
            int failures = 0;
            for (int i = 0; i < 200; i++) {
                int id = i;
                context.getBean(ManualTime.class).advance(Duration.ofSeconds(2)); // The retry budget fills.
                Throwable failure = catchThrowable(() -> {
                    if (id % 2 == 0) {
                        orders.inTransaction(id);
                    } else {
                        orders.inAutocommit(id);
                    }
                });
                failures += failure == null ? 0 : 1;
                assertThat(rowsOf(id)).isBetween(failure == null ? 1 : 0, 1);
            }
            assertThat(failures).isPositive();
        });
    }
}
