package dev.resilience.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionsTest {
    private final ApplicationContextRunner app = Apps.with(Rows.class)
            .withConfiguration(AutoConfigurations.of(
                    DataSourceAutoConfiguration.class,
                    DataSourceTransactionManagerAutoConfiguration.class,
                    JdbcTemplateAutoConfiguration.class,
                    TransactionAutoConfiguration.class));

    static class Rows {
        private final JdbcTemplate jdbc;

        Rows(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
            jdbc.execute("create table rows_(n int)");
        }

        @Retry(backoff = "0")
        @Transactional
        public void insert(AtomicInteger attempts) {
            jdbc.update("insert into rows_ values (?)", attempts.incrementAndGet());
            if (attempts.get() == 1) {
                throw new IllegalStateException("first attempt");
            }
        }

        @Degradable(fallback = Degradable.EMPTY)
        @Transactional
        public List<String> spoils() {
            throw new IllegalStateException("spoiled");
        }

        @Degradable(fallback = Degradable.EMPTY)
        public List<String> harmless() {
            throw new IllegalStateException();
        }

        public List<Integer> all() {
            return jdbc.queryForList("select n from rows_", Integer.class);
        }
    }

    @Test
    void eachAttemptHasItsOwnTransactionAndNothingIsRetriedInAnInheritedOne() {
        app.run(context -> {
            Rows rows = context.getBean(Rows.class);
            assertThatThrownBy(() -> context.getBean(TransactionTemplate.class)
                            .executeWithoutResult(status -> rows.insert(new AtomicInteger())))
                    .hasMessage("first attempt");
            rows.insert(new AtomicInteger());
            assertThat(rows.all()).containsExactly(2);
        });
    }

    @Test
    void aFallbackServesInACallersTransactionOnlyIfThatCanStillCommit() {
        app.run(context -> {
            Rows rows = context.getBean(Rows.class);
            TransactionTemplate checkout = context.getBean(TransactionTemplate.class);
            assertThat(rows.spoils()).isEmpty();
            assertThat(checkout.<List<String>>execute(status -> rows.harmless()))
                    .isEmpty();
            assertThatThrownBy(() -> checkout.execute(status -> rows.spoils())).hasMessage("spoiled");
        });
    }
}
