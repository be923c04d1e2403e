package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import com.baomidou.dynamic.datasource.aop.DynamicDataSourceAnnotationAdvisor;
import com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor;
import com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.Apps;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** {@code @DSTransactional} over two databases. */
class DynamicDataSourceTest {
    private final Map<String, HikariDataSource> pools = Map.of("master", pool(), "other", pool());
    private final ApplicationContextRunner app = Apps.with(Guarded.class)
            .withBean(DataSource.class, this::routing)
            .withBean(
                    "dsTransactions",
                    Advisor.class,
                    () -> new DynamicDataSourceAnnotationAdvisor(
                            new DynamicLocalTransactionInterceptor(true), DSTransactional.class),
                    definition -> definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE));
    private Runnable afterEachCommit = () -> {};

    static class Guarded {
        @Timeout("100ms")
        @DSTransactional
        public Object timed(Callable<?> work) throws Exception {
            return work.call();
        }

        @DSTransactional
        public Object inTransaction(Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "0ms")
        public Object retried(Callable<?> work) throws Exception {
            return work.call();
        }
    }

    private static HikariDataSource pool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        return pool;
    }

    private DataSource routing() {
        DynamicRoutingDataSource routing = new DynamicRoutingDataSource(List.of());
        pools.forEach((name, pool) -> routing.addDataSource(
                name,
                ProxyDataSourceBuilder.create(pool)
                        .afterMethod(call -> {
                            if (call.getMethod().getName().equals("commit")) {
                                afterEachCommit.run();
                            }
                        })
                        .build()));
        return routing;
    }

    @BeforeEach
    void createTables() {
        pools.values().forEach(pool -> new JdbcTemplate(pool).execute("create table line(id int)"));
    }

    @AfterEach
    void noConnectionIsLeftOpen() {
        for (HikariDataSource pool : pools.values()) {
            try (pool) {
                assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
            }
        }
    }

    private String insertInBoth(ApplicationContext context) {
        for (String name : pools.keySet()) {
            DynamicDataSourceContextHolder.push(name);
            try {
                new JdbcTemplate(context.getBean(DataSource.class)).update("insert into line values (1)");
            } finally {
                DynamicDataSourceContextHolder.poll();
            }
        }
        return "placed";
    }

    private List<Integer> rows() {
        return pools.values().stream()
                .map(pool -> new JdbcTemplate(pool).queryForObject("select count(*) from line", Integer.class))
                .toList();
    }

    private static String overrun(ApplicationContext context) {
        context.getBean(ManualTime.class).advance(Duration.ofMillis(100));
        return "";
    }

    private static String failIf(boolean wanted) {
        if (wanted) {
            throw new IllegalStateException("failed");
        }
        return "";
    }

    @Test
    void aTransactionThatOverrunsIsRolledBackEverywhere() {
        app.run(context -> {
            assertThatThrownBy(
                            () -> context.getBean(Guarded.class).timed(() -> insertInBoth(context) + overrun(context)))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(rows()).containsExactly(0, 0);
        });
    }

    @Test
    void aDeadlineBetweenItsCommitsDoesNotSplitATransaction() {
        app.run(context -> {
            afterEachCommit = () -> overrun(context);
            assertThat(context.getBean(Guarded.class).timed(() -> insertInBoth(context)))
                    .isEqualTo("placed");
            assertThat(rows()).containsExactly(1, 1);
        });
    }

    @Test
    void onlyATransactionThatWasRolledBackIsRepeated() {
        app.run(context -> {
            Guarded guarded = context.getBean(Guarded.class);
            AtomicInteger attempts = new AtomicInteger();
            assertThatThrownBy(() -> guarded.retried(() ->
                            guarded.inTransaction(() -> insertInBoth(context) + failIf(attempts.incrementAndGet() == 1))
                                    + failIf(true)))
                    .hasMessage("failed");
            assertThat(attempts).hasValue(2);
            assertThat(rows()).containsExactly(1, 1);
        });
    }

    @Test
    void anAttemptThatWroteInItsCallersTransactionIsNotRepeated() {
        app.run(context -> {
            Guarded guarded = context.getBean(Guarded.class);
            guarded.inTransaction(() -> assertThatThrownBy(
                            () -> guarded.retried(() -> insertInBoth(context) + failIf(true)))
                    .hasMessage("failed"));
            assertThat(rows()).containsExactly(1, 1);
        });
    }
}
