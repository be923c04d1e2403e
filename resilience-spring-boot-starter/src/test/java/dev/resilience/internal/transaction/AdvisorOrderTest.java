package dev.resilience.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.Resilience;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** Whatever orders an application gives its advisors, guards act inside method security and outside transactions. */
class AdvisorOrderTest {
    @EnableTransactionManagement(proxyTargetClass = true)
    @EnableMethodSecurity
    static class Usual {}

    @EnableTransactionManagement(proxyTargetClass = true, order = 0)
    @EnableMethodSecurity
    static class TransactionFirst {}

    @EnableTransactionManagement(proxyTargetClass = true)
    @EnableMethodSecurity(offset = 50_000)
    static class SecurityLate {}

    @EnableTransactionManagement(proxyTargetClass = true, order = 20_000)
    @EnableMethodSecurity(offset = 50_000)
    static class BothLate {}

    static class Orders {
        private final JdbcTemplate jdbc;

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
            jdbc.execute("create table orders(n int)");
        }

        private String insert(int n, boolean fails) {
            jdbc.update("insert into orders values (?)", n);
            if (fails) {
                throw new IllegalStateException("failed");
            }
            return "placed";
        }

        @Degradable(fallback = "later")
        @Transactional
        public String open() {
            return insert(1, true);
        }

        @Degradable(fallback = "later", stale = "1h", staleScope = "everyone", staleKey = "1")
        @PreAuthorize("hasRole('BUYER')")
        @Transactional
        public String secured(boolean fails) {
            return insert(1, fails);
        }

        @Degradable(stale = "1h", staleScope = "everyone", staleKey = "1")
        @PreAuthorize("hasRole('BUYER')")
        @Transactional
        public CompletableFuture<String> future(boolean fails) {
            return CompletableFuture.completedFuture(insert(1, fails));
        }

        @RateLimited(rate = "1/h", fallback = "later")
        @Transactional
        public String limited() {
            return insert(1, true);
        }

        String later() {
            return "later";
        }

        @Retry(backoff = "0ms")
        @RateLimited("2/h")
        @PreAuthorize("hasRole('BUYER')")
        @Transactional
        public String retried(AtomicInteger attempts) {
            return insert(attempts.incrementAndGet(), attempts.get() == 1);
        }

        @Retry(backoff = "0ms")
        @PostAuthorize("returnObject == 'mine'")
        @Transactional
        public String deniedAfterwards() {
            return insert(1, false);
        }

        public List<Integer> all() {
            return jdbc.queryForList("select n from orders", Integer.class);
        }
    }

    static class Circular {
        @Autowired
        Circular self;

        @Autowired
        JdbcTemplate jdbc;

        @Degradable(fallback = Degradable.EMPTY)
        @Transactional
        public List<String> place() {
            jdbc.update("insert into orders values (1)");
            throw new IllegalStateException("failed");
        }
    }

    private static ApplicationContextRunner app(Class<?> order) {
        return Apps.with(order, Orders.class)
                .withConfiguration(AutoConfigurations.of(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class));
    }

    private static void logInAs(String role) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken(role, "", "ROLE_" + role));
    }

    @AfterEach
    void logOut() {
        SecurityContextHolder.clearContext();
    }

    @ParameterizedTest
    @ValueSource(classes = {Usual.class, TransactionFirst.class, SecurityLate.class, BothLate.class})
    void aFailureThatAFallbackHidesRollsBack(Class<?> order) {
        app(order).run(context -> {
            Orders orders = context.getBean(Orders.class);
            logInAs("BUYER");
            assertThat(orders.open()).isEqualTo("later");
            assertThat(orders.limited()).isEqualTo("later");
            assertThat(orders.secured(true)).isEqualTo("later");
            assertThat(orders.all()).isEmpty();
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {Usual.class, TransactionFirst.class, SecurityLate.class, BothLate.class})
    void eachAttemptHasItsOwnTransactionAndADeniedCallTakesNoPermit(Class<?> order) {
        app(order).run(context -> {
            Orders orders = context.getBean(Orders.class);
            Runnable denied = () -> {
                logInAs("GUEST");
                assertThatThrownBy(() -> orders.retried(new AtomicInteger())).isInstanceOf(AccessDeniedException.class);
                logInAs("BUYER");
            };
            denied.run();
            denied.run();
            assertThat(orders.retried(new AtomicInteger())).isEqualTo("placed");
            assertThat(orders.all()).containsExactly(2);
            assertThatThrownBy(() -> orders.retried(new AtomicInteger())).isInstanceOf(RateLimitedException.class);
            denied.run();
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {Usual.class, TransactionFirst.class, SecurityLate.class, BothLate.class})
    void nothingIsServedBeforeAuthorization(Class<?> order) {
        app(order).run(context -> {
            Orders orders = context.getBean(Orders.class);
            logInAs("BUYER");
            orders.secured(false);
            orders.future(false).join();
            assertThat(orders.secured(true)).isEqualTo("placed");
            assertThat(orders.future(true).join()).isEqualTo("placed");
            context.getBean(Resilience.class).change("degradation.level", "P1");
            logInAs("GUEST");
            assertThatThrownBy(() -> orders.secured(true)).isInstanceOf(AccessDeniedException.class);
            assertThatThrownBy(() -> orders.future(true).join()).hasMessageContaining("Access Denied");
        });
    }

    @Test
    void aDenialAfterTheMethodStillRollsBackWhereTheApplicationAskedForThat() {
        app(TransactionFirst.class).run(context -> {
            Orders orders = context.getBean(Orders.class);
            logInAs("BUYER");
            assertThatThrownBy(orders::deniedAfterwards).isInstanceOf(AccessDeniedException.class);
            assertThat(orders.all()).isEmpty();
        });
    }

    @Test
    void aBeanInACircularReferenceIsArrangedToo() {
        app(TransactionFirst.class)
                .withAllowCircularReferences(true)
                .withUserConfiguration(Circular.class)
                .run(context -> {
                    assertThat(context.getBean(Circular.class).place()).isEmpty();
                    assertThat(context.getBean(Orders.class).all()).isEmpty();
                });
    }
}
