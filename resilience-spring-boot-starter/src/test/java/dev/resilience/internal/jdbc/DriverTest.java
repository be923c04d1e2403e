package dev.resilience.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.h2.jdbc.JdbcConnection;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a driver sees. */
class DriverTest {
    private final List<String> calls = new ArrayList<>();
    private Consumer<String> during = method -> {};

    private static DataSource h2() {
        JdbcDataSource h2 = new JdbcDataSource();
        h2.setURL("jdbc:h2:mem:");
        return h2;
    }

    private void observe(String method) {
        during.accept(method);
        calls.add(Thread.currentThread().isInterrupted() ? method + " was interrupted" : method);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"getConnection", "prepareStatement", "executeQuery", "next", "getBlob", "getBytes", "close"})
    void noInterruptReachesItWhereverTheDeadlineFalls(String moment) {
        Apps.with()
                .withPropertyValues("resilience.timeouts.t.duration=100ms", "resilience.timeouts.t.standalone=true")
                .withBean(
                        DataSource.class,
                        () -> ProxyDataSourceBuilder.create(h2())
                                .proxyResultSet()
                                .beforeMethod(call -> {
                                    if (!call.getMethod().getName().contains("rap")) { // Unwrapping does no I/O.
                                        observe(call.getMethod().getName());
                                    }
                                })
                                .build())
                .run(context -> {
                    ManualTime clock = context.getBean(ManualTime.class);
                    during = method -> clock.advance(Duration.ofMillis(method.equals(moment) ? 100 : 0));
                    assertThatThrownBy(() -> context.getBean(Resilience.class)
                                    .guard("t")
                                    .call(() -> readBlob(context.getBean(DataSource.class))))
                            .isInstanceOf(DeadlineExceededException.class);
                    assertThat(calls).contains("close").noneMatch(call -> call.endsWith("interrupted"));
                });
    }

    private byte[] readBlob(DataSource source) throws Exception {
        try (Connection connection = source.getConnection();
                ResultSet rows = connection
                        .prepareStatement("select cast(x'01' as blob)")
                        .executeQuery()) {
            assertThat(rows.next()).isTrue();
            Blob blob = rows.getBlob(1);
            observe("getBytes");
            return blob.getBytes(1, 1);
        }
    }

    @Test
    void withoutTimeoutsOrRetriesAConnectionIsThePoolsOwn() {
        Apps.with().withBean(DataSource.class, DriverTest::h2).run(context -> {
            try (Connection connection = context.getBean(DataSource.class).getConnection()) {
                assertThat(connection).isExactlyInstanceOf(JdbcConnection.class);
            }
        });
    }
}
