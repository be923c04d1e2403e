package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** What a driver sees. */
class DriverTest {
    private final List<String> calls = new ArrayList<>();
    private Consumer<String> during = method -> {};
    private final ApplicationContextRunner untimed =
            Apps.with().withBean(DataSource.class, () -> fake(DataSource.class));
    private final ApplicationContextRunner app =
            untimed.withPropertyValues("resilience.timeouts.t.duration=100ms", "resilience.timeouts.t.standalone=true");

    private <T> T fake(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> answer(method)));
    }

    private Object answer(Method method) {
        during.accept(method.getName());
        calls.add(Thread.currentThread().isInterrupted() ? "interrupted" : method.getName());
        Class<?> type = method.getReturnType();
        return type.isInterface() ? fake(type) : type == boolean.class ? (Object) true : type == int.class ? 0 : null;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"getConnection", "prepareStatement", "executeQuery", "next", "getBlob", "getBytes", "close"})
    void noInterruptReachesItWhereverTheDeadlineFalls(String moment) {
        app.run(context -> {
            ManualTime clock = context.getBean(ManualTime.class);
            during = method -> clock.advance(Duration.ofMillis(method.equals(moment) ? 100 : 0));
            assertThatThrownBy(() -> context.getBean(Resilience.class)
                            .guard("t")
                            .call(() -> {
                                try (Connection connection = context.getBean(DataSource.class)
                                                .getConnection();
                                        ResultSet rows = connection
                                                .prepareStatement("select 1")
                                                .executeQuery()) {
                                    return rows.next() ? rows.getBlob(1).getBytes(1, 1) : null;
                                }
                            }))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(calls).contains("close").doesNotContain("interrupted");
        });
    }

    @Test
    void aStatementThatNoCancelEndsLosesItsConnection() {
        app.run(context -> {
            ManualTime clock = context.getBean(ManualTime.class);
            during = method -> clock.advance(Duration.ofSeconds(method.equals("execute") ? 4 : 0));
            assertThatThrownBy(() -> context.getBean(Resilience.class)
                            .guard("t")
                            .call(() -> context.getBean(DataSource.class)
                                    .getConnection()
                                    .createStatement()
                                    .execute("select 1")))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(calls).containsSubsequence("cancel", "cancel", "abort");
        });
    }

    @Test
    void withoutTimeoutsOrRetriesAConnectionIsThePoolsOwn() {
        untimed.run(context -> assertThat(context.getBean(DataSource.class)
                        .getConnection()
                        .getClass()
                        .getInterfaces())
                .containsExactly(Connection.class));
    }
}
