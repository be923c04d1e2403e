package dev.resilience.demo.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class SlowDatabaseTest {
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(DataSourceAutoConfiguration.class))
            .withUserConfiguration(SlowDatabase.class);

    @Test
    void thePoolIsLeftAloneByDefault() {
        runner.run(context -> assertThat(context.getBean(DataSource.class)).isInstanceOf(HikariDataSource.class));
    }

    @Test
    void aWaitThatIsInterruptedGivesItsConnectionBack() {
        runner.withPropertyValues("shop.slow-database=true").run(context -> {
            DataSource slow = context.getBean(DataSource.class);
            slow.getConnection().close();

            Thread.currentThread().interrupt();
            var failure = catchThrowable(slow::getConnection);

            assertThat(Thread.interrupted()).isTrue();
            assertThat(failure).hasMessageContaining("waiting for the database");
            assertThat(slow.unwrap(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
                    .isZero();
        });
    }
}
